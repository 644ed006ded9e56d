"""Adds the videos in folders to a library. The same command again resumes, or takes in what has changed."""

import argparse
import sys
from pathlib import Path

from app.options import (
    add_check_option,
    add_device_option,
    add_library_option,
    add_ray_option,
    add_speech_option,
)
from app.phrases import cut_off_notice
from app.terminal import make_finder
from extractors.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", metavar="FOLDER", type=Path, nargs="+", help="searched with its subfolders"
    )
    add_library_option(parser)
    parser.add_argument("--forget", action="store_true", help="take the folders out of the library instead")
    add_speech_option(parser)
    add_check_option(parser)
    add_device_option(parser)
    add_ray_option(parser)


def run(args: argparse.Namespace) -> None:
    from grounding.library.library import Library

    library = Library(args.library, make_finder(args))
    if args.forget:
        print(f"{library.path}: {sum(map(library.forget, args.folders)):,} forgotten.")
        return
    report = library.index(*args.folders, ray=args.ray, device=args.device)
    for path, reason in report.failed.items():
        print(f"{path.parent}: {reason}", file=sys.stderr)
    for path, seconds in report.cut_off.items():
        print(f"{path.parent}: {cut_off_notice(path, seconds)}", file=sys.stderr)
    if not any(vars(report).values()):
        raise InputError(f"{args.folders[0]} holds no videos; name a folder that does.")
    if report.away:
        print(f"If {report.away[0].parent} is gone for good, --forget takes it out.", file=sys.stderr)
    if report.failed and not (report.indexed or report.recognised or report.unchanged or report.away):
        raise InputError("No video could be indexed; the reasons are above.")
    print(f"{library.path}: {report.summary()}.")
