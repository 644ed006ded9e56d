"""The options that several commands share."""

import argparse
from pathlib import Path


def add_query_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("queries", metavar="QUERY", nargs="*", help="a sentence, in quotes")
    parser.add_argument("--image", type=Path, action="append", default=[], help="a picture to look for")
    parser.add_argument(
        "--top", metavar="N", type=int, default=5, help="fill up with guesses to N moments (default: 5)"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON per query")


def add_finder_options(parser: argparse.ArgumentParser) -> None:
    add_model_option(parser)
    add_device_option(parser)
    add_speech_option(parser)
    add_check_option(parser)


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="auto", help="auto (the default), gmu, pearl or a checkpoint's path"
    )


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda, cuda:N or mps")


def add_speech_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-speech", action="store_true", help="do not transcribe videos without subtitles")


def add_check_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-check", action="store_true", help="take no second look, whose model is a 2 GB download"
    )


def add_library_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--library", metavar="DIR", type=Path, help="where the library is kept (default: your own)"
    )


def add_ray_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ray", metavar="ADDRESS", help="spread the videos over a running Ray cluster")


def add_audio_track_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--audio-track", metavar="T", help="a number from 1, or a language such as eng")


def add_track_options(parser: argparse.ArgumentParser) -> None:
    add_audio_track_option(parser)
    parser.add_argument("--subtitle-track", metavar="T", help="the same, or none to transcribe the speech")
    parser.add_argument(
        "--subtitle-shift", metavar="S", type=float, default=0.0, help="seconds: -2 mends subtitles 2 s late"
    )


def add_export_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--padding", metavar="S", type=float, default=0.0, help="seconds to add at each end")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
