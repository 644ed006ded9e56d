"""Writes raw features for each video in a folder, to train on. The same command again resumes."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from app.options import add_device_option, add_ray_option
from app.terminal import terminal_progress
from extractors.errors import InputError
from extractors.features.catalogue import TEXT, VISUAL, make_extractor
from extractors.files import write_atomically

FAILURES = "failed.txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("videos", type=Path, help="a folder of videos, searched with its subfolders")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the folder for the features")
    parser.add_argument(
        "--visual",
        nargs="+",
        default=["resnet50"],
        metavar="NAME[=WEIGHTS]",
        help=f"one or more of {', '.join(VISUAL)}, to be joined (default: resnet50)",
    )
    parser.add_argument(
        "--text",
        metavar="NAME[=WEIGHTS]",
        help="bert, roberta or glove: embeds subtitles now, and queries later",
    )
    parser.add_argument(
        "--subtitles", type=Path, metavar="PATH", help="a folder, or TVR's file (default: each video's own)"
    )
    parser.add_argument("--step-seconds", type=float, default=1.5, help="the length of a step (default: 1.5)")
    add_device_option(parser)
    add_ray_option(parser)


def run(args: argparse.Namespace) -> None:
    from extractors.features.extraction import Extraction
    from extractors.runtime.device import choose_device
    from grounding.evaluation.corpus import Corpus

    device, progress = choose_device(args.device), terminal_progress()
    text = args.text or ("bert" if args.subtitles else None)
    extraction = Extraction(
        [make_extractor(VISUAL, spec, device, progress) for spec in args.visual],
        make_extractor(TEXT, text, device, progress) if text else None,
        args.step_seconds,
    )
    subtitles = None
    if args.subtitles:
        corpus = Corpus(subtitles=args.subtitles)
        corpus.cues("")  # A wrong path ends the run here, before any video is blamed.
        subtitles = corpus.cues
    counts: Counter[str] = Counter()
    failures = []
    outcomes = extraction.run_folder(
        args.videos, args.out, subtitles, progress, ray=args.ray, device=args.device
    )
    for path, outcome in outcomes:
        if isinstance(outcome, InputError):
            failures.append(f"{path}\t{outcome}\n")
            print(outcome, file=sys.stderr)
            write_atomically(args.out / FAILURES, "".join(failures).encode(errors="replace"))
        counts[outcome if isinstance(outcome, str) else "failed"] += 1
    summary = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(counts.items()))
    if not failures:
        (args.out / FAILURES).unlink(missing_ok=True)
    elif len(failures) == counts.total():
        raise InputError(f"No video could be extracted; the reasons are in {args.out / FAILURES}.")
    print(f"{args.out}: {summary}{f' (listed in {FAILURES})' if failures else ''}.")
