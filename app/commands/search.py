"""Finds moments in a library of videos, which `scrubless index` makes."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from app.answers import guesses_of
from app.options import (
    add_check_option,
    add_device_option,
    add_library_option,
    add_model_option,
    add_query_options,
)
from app.phrases import span_text
from app.terminal import checked_queries, make_finder

if TYPE_CHECKING:
    from grounding.library.ranking import LibraryAnswer, LibraryMoment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_query_options(parser)
    add_library_option(parser)
    add_model_option(parser)
    add_device_option(parser)
    add_check_option(parser)


def run(args: argparse.Namespace) -> None:
    from grounding.library.library import Library

    queries = checked_queries(args)
    library = Library(args.library, make_finder(args))
    for query in queries:
        answer = library.search(query, top=args.top)
        print(json.dumps(asdict(answer), default=str) if args.json else describe(answer), flush=True)


def describe(answer: LibraryAnswer) -> str:
    def line(moment: LibraryMoment, sure: str = "") -> str:
        away = "" if moment.available else "  [unplugged, moved or changed]"
        return f"  {span_text(moment.start, moment.end)}{sure}  {moment.video}{away}"

    count, guesses = len(answer.matches), guesses_of(answer)
    verdict = f"{count:,} match{'es' if count > 1 else ''}" if count else "not found"
    unchecked = " (unchecked)" if answer.check == "unavailable" else ""
    lines = [f"{answer.query}: {verdict}{unchecked}"]
    lines += [line(match, f" ({match.confidence:.0%})") for match in answer.matches]
    if guesses:
        lines[-1] += "\nguesses:" if count else "; nearest guesses:"
    return "\n".join([*lines, *map(line, guesses)])
