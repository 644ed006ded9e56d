"""Prints what Scrubless reads in a subtitle file or a video: its subtitles, or else its speech."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from app.options import add_device_option, add_track_options
from app.terminal import say_if_cut_off, terminal_progress
from extractors.text.cue import Cue


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a video, a sound file, or SRT, WebVTT or ASS subtitles")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="one JSON object for each cue")
    form.add_argument("--srt", action="store_true", help="a subtitle file")
    add_track_options(parser)
    parser.add_argument(
        "--speech",
        dest="subtitle_track",
        action="store_const",
        const="none",
        help="transcribe even if there are subtitles",
    )
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    from extractors.text.subtitles.files import to_srt

    cues = _read(args)
    if args.srt:
        sys.stdout.buffer.write(to_srt(cues).encode())  # UTF-8, whatever the terminal's encoding.
        return
    for cue in cues:
        print(json.dumps(asdict(cue)) if args.json else f"{cue.start:8.2f} {cue.end:8.2f}  {cue.text}")
    if not cues:
        print(f"Nothing is said in {args.file.name}.", file=sys.stderr)


def _read(args: argparse.Namespace) -> list[Cue]:
    from extractors.media.probe import probe
    from extractors.text.speech.whisper import Whisper
    from extractors.text.subtitles.files import SUBTITLE_SUFFIXES, choose_subtitles

    if args.file.suffix.lower() in (*SUBTITLE_SUFFIXES, ".txt"):
        return choose_subtitles(None, args.file, args.subtitle_track, args.subtitle_shift)
    media = probe(args.file, args.audio_track)
    say_if_cut_off(media)
    subtitles = choose_subtitles(media, None, args.subtitle_track, args.subtitle_shift)
    return subtitles or Whisper(args.device, terminal_progress()).transcribe(media)
