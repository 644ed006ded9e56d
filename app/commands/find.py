"""Finds moments in a video, and prints one line per query: every match, and then the guesses."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from app.answers import guesses_of
from app.options import add_export_options, add_finder_options, add_query_options, add_track_options
from app.phrases import span_text
from app.terminal import checked_queries, make_finder, say_if_cut_off
from extractors.errors import InputError

if TYPE_CHECKING:
    from grounding.answer import Answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="a video or audio file")
    add_query_options(parser)
    parser.add_argument("--subtitles", metavar="FILE", help="an SRT, WebVTT or ASS file")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        type=Path,
        action="append",
        default=[],
        help="also save the matches, as a reel (.mp4, .gif), a list (.csv, .json, .vtt) or a timeline "
        "(.edl, .xml); may be repeated",
    )
    add_export_options(parser)
    add_track_options(parser)
    add_finder_options(parser)


def run(args: argparse.Namespace) -> None:
    from extractors.export.saving import check_target
    from extractors.media.probe import probe

    queries = checked_queries(args)
    for out in args.output:
        check_target(probe(args.video, args.audio_track), out, overwrite=args.overwrite)
        if args.subtitles and out.resolve() == Path(args.subtitles).resolve():
            raise InputError(f"{out.name} holds the subtitles, which are never changed: choose another name.")
    tracks = {name: getattr(args, name) for name in ("audio_track", "subtitle_track", "subtitle_shift")}
    with make_finder(args).open(args.video, subtitles=args.subtitles, **tracks) as video:
        say_if_cut_off(video.media)
        found = []
        for query in queries:
            answer = video.find(query, top=args.top)
            print(json.dumps(asdict(answer)) if args.json else describe(answer), flush=True)
            found += [answer] if answer.found else []
        for out in args.output:
            if found:
                video.export(found, out, padding=args.padding, overwrite=args.overwrite)
            print(
                f"Saved {out}." if found else f"Nothing was found, so {out} was not written.", file=sys.stderr
            )


def describe(answer: Answer) -> str:
    matches = ", ".join(
        f"{span_text(match.start, match.end)} ({match.confidence:.0%})" for match in answer.matches
    )
    guesses = ", ".join(span_text(guess.start, guess.end) for guess in guesses_of(answer))
    parts = [matches or "not found", guesses and f"{'guesses' if matches else 'nearest guesses'}: {guesses}"]
    unchecked = ", unchecked" if answer.check == "unavailable" else ""
    return f"{answer.query}: {'; '.join(filter(None, parts))}  [{answer.model}{unchecked}]"
