"""What several commands do alike."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from app.phrases import cut_off_notice
from extractors.environment import number
from extractors.errors import InputError
from extractors.progress import Progress

if TYPE_CHECKING:
    from extractors.media.probe import Media
    from grounding.finder import Finder


def make_finder(args: argparse.Namespace, progress: Progress | None = None) -> Finder:
    from grounding.finder import Finder

    progress = progress or terminal_progress()
    check = not (args.no_check or number("SCRUBLESS_NO_CHECK", 0))  # A Space has no command line.
    model, speech = getattr(args, "model", "auto"), not getattr(args, "no_speech", False)
    return Finder(model, device=args.device, speech=speech, check=check, progress=progress)


def terminal_progress() -> Progress:
    """Draws a bar on standard error for each task that lasts over a second."""
    bars: dict[str, tqdm] = {}
    layout = "{desc} {percentage:3.0f}%|{bar:30}| {remaining} left"

    def report(task: str, fraction: float) -> None:
        if task not in bars:
            bars[task] = tqdm(desc=task, total=1, bar_format=layout, delay=1, mininterval=0.5, leave=False)
        bars[task].update(min(fraction, 1) - bars[task].n)
        if fraction >= 1:
            bars.pop(task).close()

    return report


def checked_queries(args: argparse.Namespace) -> list[str | Path]:
    """Refuses a bad one before any slow work."""
    from grounding.query import Query

    queries = [*args.queries, *args.image]
    if not queries:
        raise InputError("There is nothing to look for: give a sentence in quotes, or --image FILE.")
    for query in queries:
        Query.parse(query)
    return queries


def say_if_cut_off(media: Media | None) -> None:
    if media and media.cut_off:
        print(cut_off_notice(media.path, media.duration), file=sys.stderr)
