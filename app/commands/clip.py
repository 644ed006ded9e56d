"""Cuts a segment out of a video or a sound file, exact to the frame. The name of OUT sets the format."""

import argparse
import re
from pathlib import Path

from app.options import add_audio_track_option, add_export_options
from app.terminal import say_if_cut_off, terminal_progress
from extractors.errors import InputError

TIME = re.compile(r"(?:(?:(\d+):)?(\d+):(?=[0-5]?\d\b))?(\d+(?:[.,]\d*)?|\.\d+)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="a video or audio file")
    parser.add_argument("start", metavar="START", help="seconds (83.5), or a time on the clock (1:23.5)")
    parser.add_argument("end", metavar="END")
    parser.add_argument(
        "-o", "--output", metavar="OUT", type=Path, required=True, help="clip.mp4, clip.gif, clip.m4a..."
    )
    add_export_options(parser)
    add_audio_track_option(parser)


def run(args: argparse.Namespace) -> None:
    from extractors.export.excerpt import Excerpt
    from extractors.export.saving import save
    from extractors.media.probe import probe

    excerpt = Excerpt(parse_time(args.start), parse_time(args.end))
    media, progress = probe(args.video, args.audio_track), terminal_progress()
    say_if_cut_off(media)
    print(
        save(media, [excerpt], args.output, padding=args.padding, overwrite=args.overwrite, progress=progress)
    )


def parse_time(text: str) -> float:
    if not (parts := TIME.fullmatch(text.strip())):
        raise InputError(f"{text!r} is not a time: write it as 83.5, 1:23.5 or 0:01:23.5.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
