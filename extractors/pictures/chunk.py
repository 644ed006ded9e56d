"""One stretch of a video's index: its pictures and their embeddings, each made once and kept in the cache."""

from __future__ import annotations

import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count, islice, pairwise
from typing import Any

import av
import numpy as np

from extractors.cache import Cache
from extractors.encoders.picture import PictureEncoder
from extractors.media.probe import Media, damaged
from extractors.pictures.mosaics import embed_roughly
from extractors.pictures.scanning import Ending, Stretch, Taken, from_jpeg, scan
from extractors.runtime.jobs import CANCEL_SECONDS
from extractors.runtime.scheduler import Check
from extractors.runtime.worker import WorkerError, stream_isolated

VERSION = 2
UNINTERRUPTED_SECONDS = 0.5
"""Stopping a decoder kills its process, which is not worth it for a short run."""
PAGE_PICTURES = 512
"""A scan is kept in pages, of which only a stretch of minutes without a keyframe has more than one."""

Arrays = dict[str, np.ndarray]


def is_last(page: Arrays) -> bool:
    return "ends_on_cut" in page


@contextmanager
def holding(lock: threading.Lock, check: Check) -> Iterator[None]:
    """Whoever waits for another's work can still be stopped."""
    while not lock.acquire(timeout=CANCEL_SECONDS):
        check()
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class Store:
    """Where the cache keeps one video's index."""

    content: str
    settings: dict[str, Any]

    def load(self, part: str) -> Arrays | None:
        return Cache().load(self.content, self.settings, part)

    def save(self, part: str, arrays: Arrays) -> None:
        Cache().save(self.content, self.settings, part, arrays)


class Chunk:
    """Its pictures are numbered from 0. What it gives depends on nothing that was asked before."""

    def __init__(self, media: Media, stretch: Stretch, encoder: PictureEncoder, store: Store) -> None:
        self.media, self.stretch, self.encoder, self._store = media, stretch, encoder, store
        self.known: dict[str, dict[int, np.ndarray]] = {"rough": {}, "whole": {}}
        """The embeddings of each kind, by picture."""
        self._only_page: Arrays | None = None
        self._lock = threading.Lock()

    def scan(self, check: Check) -> None:
        """Decodes the stretch, unless that has been done."""
        with holding(self._lock, check):
            for _ in self.pages(check):
                pass

    def pages(self, check: Check) -> Generator[Arrays, None, None]:
        """Each picture's start, time, cut, thumbnail and JPEG. A single page is held until `release`."""
        for number in count():
            if not (page := self._only_page or self._store.load(self._page_part(number))):
                break
            yield self._held(number, page)
            if is_last(page):
                return
        with closing(self._decode(check)) as decoded:
            for later, page in islice(enumerate(decoded), number, None):
                self.media.check_unchanged()
                self._store.save(self._page_part(later), page)
                yield self._held(later, page)

    def embed(self, kind: str, numbers: Iterable[int], check: Check) -> None:
        """Makes them `known`. A mosaic colours its pictures, so rough ones must be asked for all at once."""
        with holding(self._lock, check):
            known, wanted = self.known[kind], set(numbers)
            if not known.keys() >= wanted:
                self._recall(kind)
            missing = wanted.difference(known)
            try:
                self._compute(kind, missing, check)
            finally:
                self.release()
                if not missing.isdisjoint(known):
                    self._recall(kind)  # Keeps what another process has added.
                    arrays = {"numbers": np.array(list(known)), "embeddings": np.array(list(known.values()))}
                    self._store.save(self._part(kind), arrays)

    def release(self) -> None:
        self._only_page = None

    def _compute(self, kind: str, numbers: set[int], check: Check) -> None:
        rough, ordered = kind == "rough", sorted(numbers)
        size = (4 if self.encoder.device == "cpu" else 16) * (4 if rough else 1)
        with closing(self.pages(check)) as pages:
            jpegs = (page["jpegs"][start:end] for page in pages for start, end in pairwise(page["ends"]))
            chosen = (from_jpeg(jpeg) for number, jpeg in enumerate(jpegs) if number in numbers)
            for first in range(0, len(ordered), size):
                check()
                batch = ordered[first : first + size]
                pictures = np.stack(list(islice(chosen, len(batch))))
                rows = embed_roughly(self.encoder, pictures) if rough else self.encoder.embed_images(pictures)
                self.known[kind].update(zip(batch, rows.astype(np.float16), strict=True))

    def _recall(self, kind: str) -> None:
        if stored := self._store.load(self._part(kind)):
            self.known[kind].update(zip(stored["numbers"].tolist(), stored["embeddings"], strict=True))

    def _held(self, number: int, page: Arrays) -> Arrays:
        if number == 0 and is_last(page):
            self._only_page = page
        return page

    def _part(self, kind: str) -> str:
        return f"{kind}-{self.stretch.keyframe}"

    def _page_part(self, number: int) -> str:
        return self._part(f"scan{number or ''}")

    def _decode(self, check: Check) -> Generator[Arrays, None, None]:
        check()
        taken, ends_on_cut, began = list[Taken](), False, time.monotonic()
        try:
            with closing(stream_isolated(scan, self.media, self.stretch, self.encoder.side)) as items:
                for item in items:
                    if isinstance(item, Taken):
                        if len(taken) == PAGE_PICTURES:
                            yield _page(taken)
                            taken = []
                        taken.append(item)
                    elif isinstance(item, Ending):
                        ends_on_cut = item.is_cut
                    if time.monotonic() > began + UNINTERRUPTED_SECONDS:
                        check()
        except (WorkerError, av.FFmpegError):
            raise damaged(self.media.path) from None
        yield _page(taken) | {"ends_on_cut": np.array(ends_on_cut)}


def _page(taken: list[Taken]) -> Arrays:
    return {
        "starts": np.array([one.start for one in taken]),
        "times": np.array([one.time for one in taken]),
        "cuts": np.array([one.is_cut for one in taken], bool),
        "thumbnails": np.array([one.thumbnail for one in taken]),
        "jpegs": np.concatenate([np.zeros(0, np.uint8), *(one.jpeg for one in taken)]),
        "ends": np.cumsum([0, *(len(one.jpeg) for one in taken)]),
    }
