"""One visitor's clips and lists: made in the background, one at a time, and gone with the visit."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import PurePath
from typing import Any

from app.bridge.news import Board
from app.server import storage
from app.server.errors import sentence
from app.server.gate import Gate
from app.server.routes import share, unshare
from extractors.errors import InputError
from extractors.export.excerpt import Excerpt, one_line
from extractors.export.saving import SUFFIXES, save
from extractors.media.probe import Media

MOST_MOMENTS = 100


def in_background(work: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Exports:
    def __init__(self, media: Media, news: Board) -> None:
        self._media, self._news = media, news
        self._dropped = threading.Event()
        self._changing = threading.Lock()
        self._closed = False
        self._progress: dict[threading.Event, float] = {}

    @property
    def progress(self) -> float | None:
        """None unless one is being made."""
        return self._progress.get(self._dropped)

    def start(self, gate: Gate, name: str, moments: list[dict[str, Any]], padding: float) -> None:
        """Replaces the last one. The format is that of `name`, and the news is a secret address."""
        name = one_line(name)
        if PurePath(name).suffix not in SUFFIXES or not 0 < len(moments) <= MOST_MOMENTS:
            raise InputError(f"Only 1 to {MOST_MOMENTS} moments can be saved, as {' '.join(SUFFIXES)}.")
        excerpts = [Excerpt(**moment) for moment in moments]
        with self._changing:
            self._dropped.set()
            if not self._closed:
                self._dropped = threading.Event()
                self._progress[self._dropped] = 0.0
                in_background(self._offer, gate, name, excerpts, padding, self._dropped)

    def drop(self) -> None:
        self._dropped.set()

    def close(self) -> None:
        with self._changing:
            self._closed = True
            self.drop()

    def _offer(
        self, gate: Gate, name: str, excerpts: list[Excerpt], padding: float, dropped: threading.Event
    ) -> None:
        # A timeline points at its source. Only the person at this machine is told where a file lies.
        in_place = not gate.public and not self._media.path.is_relative_to(storage.root())
        try:
            with ExitStack() as kept:
                path = kept.enter_context(storage.scratch()) / f"export{PurePath(name).suffix}"
                with gate.job():
                    save(
                        self._media,
                        excerpts,
                        path,
                        padding=padding,
                        reveal_path=in_place,
                        progress=lambda task, fraction: self._progress.update({dropped: fraction}),
                        cancelled=dropped,
                    )
                kept.callback(unshare, url := share(path, download_name=name))
                self._report(dropped, {"url": url, "name": name})
                dropped.wait()
        except Exception as error:
            self._report(dropped, {} if dropped.is_set() else {"error": sentence(error)})

    def _report(self, dropped: threading.Event, outcome: dict[str, str]) -> None:
        if not dropped.is_set():
            self._news.post("exported", outcome)
        self._progress.pop(dropped, None)
