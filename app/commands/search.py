"""Finds moments in a library of videos, which `scrubless index` makes."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from app.options import add_device_option, add_library_option, add_model_option, add_query_options
from app.phrases import clock
from app.terminal import checked_queries, terminal_progress

if TYPE_CHECKING:
    from grounding.library.ranking import LibraryAnswer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_query_options(parser)
    add_library_option(parser)
    add_model_option(parser)
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    from grounding.finder import Finder
    from grounding.library.library import Library

    queries = checked_queries(args)
    library = Library(args.library, Finder(args.model, device=args.device, progress=terminal_progress()))
    for query in queries:
        answer = library.search(query, top=args.top)
        print(json.dumps(asdict(answer), default=str) if args.json else describe(answer), flush=True)


def describe(answer: LibraryAnswer) -> str:
    verdict = "" if answer.found else " not found; nearest guesses:" if answer.moments else " not found"
    lines = [f"{answer.query}:{verdict}"]
    for moment in answer.moments:
        sure = f" ({moment.confidence:.0%})" if answer.found else ""
        away = "" if moment.available else "  [unplugged, moved or changed]"
        lines.append(f"  {clock(moment.start)}-{clock(moment.end)}{sure}  {moment.video}{away}")
    return "\n".join(lines)
