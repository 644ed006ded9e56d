"""Serves the page, and opens it in a browser."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from app.options import add_finder_options, add_library_option
from app.search.preparation import Preparation
from app.server.settings import PASSWORD_VARIABLE, PRIVATE_LIMITS, Limits, Settings, option, variable
from app.terminal import make_finder, terminal_progress
from extractors.errors import InputError, ScrublessError

if TYPE_CHECKING:
    from app.inspector.study import Inspection
    from grounding.finder import Finder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1, this computer only)")
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument(
        "--public",
        action="store_true",
        help="treat visitors as strangers, as any other --host does: for a proxy",
    )
    parser.add_argument(
        "--password-file",
        type=Path,
        metavar="FILE",
        help=f"ask visitors for the password in it, or in {PASSWORD_VARIABLE}",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    add_library_option(parser)
    add_finder_options(parser)
    limits = parser.add_argument_group("limits", f"Each is also a variable, such as {variable('hours')}.")
    for limit in fields(Limits):
        private = getattr(PRIVATE_LIMITS, limit.name)
        about = f"{limit.metadata['of']} (public: {limit.default}; otherwise {private})"
        limits.add_argument(option(limit.name), dest=limit.name, type=float, metavar="N", help=about)


def read_settings(args: argparse.Namespace) -> Settings:
    password = args.password_file and read_password(args.password_file)
    limits = {limit.name: getattr(args, limit.name) for limit in fields(Limits)}
    return Settings.read(host=args.host, port=args.port, public=args.public, password=password, **limits)


def read_password(path: Path) -> str:
    try:
        password = path.read_text(encoding="utf-8-sig").strip("\r\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save the password as that.") from None
    if not password:
        raise InputError(f"{path} is empty: write the password in it.")
    if "\n" in password:
        raise InputError(f"{path} has several lines, which no form can take: keep only the password.")
    return password


def run(args: argparse.Namespace, inspection: Inspection | None = None) -> None:
    from app.server import storage

    preparation = Preparation(also=terminal_progress())
    with started(args, read_settings(args), preparation, inspection) as url:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Uploads are deleted on the way out.
        with suppress(KeyboardInterrupt):
            print(f"Scrubless is at {url} (Ctrl+C stops it)", flush=True)
            if not args.no_browser and sys.stdout.isatty():
                webbrowser.open(url)
            while True:
                time.sleep(1)
    if preparation.latest:  # A download cannot be stopped, and Python would wait for it.
        storage.remove()
        os._exit(0)


@contextmanager
def started(
    args: argparse.Namespace,
    settings: Settings,
    preparation: Preparation,
    inspection: Inspection | None = None,
) -> Iterator[str]:
    """The page's address, for a browser or for the desktop window."""
    from app.page.serving import serving
    from extractors.runtime.jobs import Job

    finder = make_finder(args, preparation)
    with serving(
        finder,
        settings,
        model=args.model,
        preparation=preparation,
        inspection=inspection,
        library=args.library,
    ) as url:
        Job(lambda job: prepare(finder))
        yield url


def prepare(finder: Finder) -> None:
    """Loads the models while the visitor picks a file. If that fails, the first search tries again."""
    try:
        finder.prepare()
    except ScrublessError as error:
        print(f"scrubless: {error}", file=sys.stderr)
