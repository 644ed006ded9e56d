"""One visitor's clips and lists: made in the background, one at a time, and gone with the visit."""

import threading
from pathlib import Path, PurePath
from typing import Any

from app.bridge.news import Board
from app.server import storage
from app.server.gate import Gate
from app.server.sharing import SharedFile
from extractors.errors import InputError
from extractors.export.excerpt import Excerpt, one_line
from extractors.export.saving import SUFFIXES, save
from extractors.media.probe import Media
from extractors.runtime.jobs import Job

MOST_MOMENTS = 2000


class Exports:
    def __init__(self, media: Media, news: Board) -> None:
        self._media, self._news = media, news
        self._changing = threading.Lock()
        self._closed = False
        self._file: SharedFile | None = None

    @property
    def progress(self) -> float | None:
        """None unless one is being made."""
        return self._file.progress if self._file else None

    def start(self, gate: Gate, name: str, moments: list[dict[str, Any]], padding: float) -> None:
        """Replaces the last one. The format is that of `name`, and the news is a secret address."""
        name = one_line(name)
        if PurePath(name).suffix not in SUFFIXES or not 0 < len(moments) <= MOST_MOMENTS:
            raise InputError(f"Only 1 to {MOST_MOMENTS:,} moments can be saved, as {' '.join(SUFFIXES)}.")
        excerpts = [Excerpt(**moment) for moment in moments]
        # A timeline points at its source. Only the person at this machine is told where a file lies.
        in_place = not gate.public and not self._media.path.is_relative_to(storage.root())

        def make(folder: Path, job: Job[None]) -> Path:
            with gate.place():
                return save(
                    self._media,
                    excerpts,
                    folder / f"export{PurePath(name).suffix}",
                    padding=padding,
                    reveal_path=in_place,
                    progress=job.report,
                    cancelled=job.cancelled,
                )

        with self._changing:
            self.drop()
            if not self._closed:
                self._file = SharedFile(
                    make, lambda told: self._news.post("exported", told | {"name": name}), name
                )

    def drop(self) -> None:
        if self._file:
            self._file.withdraw()

    def close(self) -> None:
        with self._changing:
            self._closed = True
            self.drop()
