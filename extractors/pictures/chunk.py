"""One stretch of a video's index: its pictures and their embeddings, each made once and kept in the cache."""

import threading
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from extractors.cache import Cache
from extractors.encoders.picture import PictureEncoder
from extractors.media.probe import Media, damaged
from extractors.pictures.mosaics import embed_roughly
from extractors.pictures.scanning import Ending, Stretch, Taken, from_jpeg, scan
from extractors.runtime.scheduler import Check
from extractors.runtime.worker import WorkerError, stream_isolated

VERSION = 2
UNINTERRUPTED_SECONDS = 0.5
"""Stopping a decoder kills its process, which is not worth it for a short run."""

Arrays = dict[str, np.ndarray]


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
        self._scan: Arrays | None = None
        self._lock = threading.RLock()

    def scan(self, check: Check) -> Arrays:
        """Each picture's start, time, cut, thumbnail and JPEG. They stay in memory until `release`."""
        with self._lock:
            scan = self._scan or self._store.load(self._part("scan"))
            if not scan:
                self._store.save(self._part("scan"), scan := self._decode(check))
            self._scan = scan
            return scan

    def embed(self, kind: str, numbers: Iterable[int], check: Check) -> None:
        """Makes them `known`. A mosaic colours its pictures, so rough ones must be asked for all at once."""
        with self._lock:
            known, wanted = self.known[kind], list(numbers)
            if not all(number in known for number in wanted):
                self._recall(kind)
            missing = [number for number in wanted if number not in known]
            size = (4 if self.encoder.device == "cpu" else 16) * (4 if kind == "rough" else 1)
            try:
                for first in range(0, len(missing), size):
                    check()
                    batch, scan = missing[first : first + size], self.scan(check)
                    pictures = np.stack(
                        [from_jpeg(scan["jpegs"][slice(*scan["ends"][n : n + 2])]) for n in batch]
                    )
                    rough = kind == "rough"
                    rows = (
                        embed_roughly(self.encoder, pictures)
                        if rough
                        else self.encoder.embed_images(pictures)
                    )
                    known.update(zip(batch, rows.astype(np.float16), strict=True))
            finally:
                if any(number in known for number in missing):
                    self._recall(kind)  # Keeps what another process has added.
                    arrays = {"numbers": np.array(list(known)), "embeddings": np.array(list(known.values()))}
                    self._store.save(self._part(kind), arrays)
            self.release()

    def release(self) -> None:
        self._scan = None

    def _recall(self, kind: str) -> None:
        if stored := self._store.load(self._part(kind)):
            self.known[kind].update(zip(stored["numbers"].tolist(), stored["embeddings"], strict=True))

    def _part(self, kind: str) -> str:
        return f"{kind}-{self.stretch.keyframe}"

    def _decode(self, check: Check) -> Arrays:
        check()
        taken, ends_on_cut, began = [], False, time.monotonic()
        try:
            with closing(stream_isolated(scan, self.media, self.stretch, self.encoder.side)) as items:
                for item in items:
                    if isinstance(item, Taken):
                        taken.append(item)
                    elif isinstance(item, Ending):
                        ends_on_cut = item.is_cut
                    if time.monotonic() > began + UNINTERRUPTED_SECONDS:
                        check()
        except WorkerError:
            raise damaged(self.media.path) from None
        return {
            "starts": np.array([one.start for one in taken]),
            "times": np.array([one.time for one in taken]),
            "cuts": np.array([one.is_cut for one in taken], bool),
            "thumbnails": np.array([one.thumbnail for one in taken]),
            "jpegs": np.concatenate([np.zeros(0, np.uint8), *(one.jpeg for one in taken)]),
            "ends": np.cumsum([0, *(len(one.jpeg) for one in taken)]),
            "ends_on_cut": np.array(ends_on_cut),
        }
