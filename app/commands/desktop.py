"""Opens the page in a window of its own, where files are opened in place, with no upload."""

import argparse
import os
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from app.commands.serve import started
from app.options import add_finder_options, add_library_option
from app.search.preparation import Preparation
from app.server.settings import Settings
from app.terminal import terminal_progress
from extractors.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", nargs="?", type=Path, help="a file to open at once")
    add_library_option(parser)
    add_finder_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.video and not args.video.is_file():
        raise InputError(f"There is no file {args.video}; check its name.")

    from app.desktop.window import show

    show(partial(_serve, args), args.video and args.video.absolute())
    os._exit(0)  # Python would wait for pywebview's threads, which wait for the window that has gone.


def _serve(args: argparse.Namespace) -> AbstractContextManager[str]:
    """Called in the server's process, to which a progress bar cannot be sent."""
    return started(args, Settings(), Preparation(also=terminal_progress()))
