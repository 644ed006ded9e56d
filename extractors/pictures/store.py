"""What is known about each step of one video: in memory, and in the cache in blocks."""

import tempfile
import threading
from contextlib import suppress
from typing import IO, Any

import numpy as np

from extractors.cache import Cache
from extractors.pictures.likeness import THUMBNAIL_SIDE

BLOCK_STEPS = 64
SPOOL_PICTURES = 8192


class PictureStore:
    """A step is written by the holder of its chunk, and marked known last, so readers need no lock."""

    def __init__(
        self, content: str, settings: dict[str, Any], frame_times: np.ndarray, steps: int, width: int
    ) -> None:
        self.embeddings = np.zeros((steps, width), np.float16)
        self.thumbnails = np.zeros((steps, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), np.uint8)
        self.sources = np.full(steps, -1)
        """The step whose picture the model saw in this one's place, usually itself; -1 until known."""
        self.changes = np.full(len(frame_times), -1, np.float32)
        """For each frame, not step: how much it differs from the one before; -1 until known."""
        self._frame_blocks = np.clip(frame_times, 0, steps - 1).astype(int) // BLOCK_STEPS
        self._cache, self._key = Cache(), (content, settings)
        self._saving = threading.Lock()
        for block in range(-(-steps // BLOCK_STEPS)):
            self._load(block)

    def known(self) -> np.ndarray:
        return self.sources >= 0

    def grey(self, steps: np.ndarray) -> np.ndarray:
        return (self.thumbnails[steps] @ np.array([77, 150, 29]) >> 8).astype(np.uint8)

    def load_part(self, part: str) -> dict[str, np.ndarray] | None:
        return self._cache.load(*self._key, part)

    def save_part(self, part: str, arrays: dict[str, np.ndarray]) -> None:
        self._cache.save(*self._key, part, arrays)

    def save(self, steps: np.ndarray) -> None:
        with self._saving:
            for block in np.unique(steps // BLOCK_STEPS):
                self._load(block)  # Keeps what another process has added.
                rows, frames = self._slices(block)
                known = np.flatnonzero(self.sources[rows] >= 0) + rows.start
                arrays = {
                    name: getattr(self, name)[known] for name in ("embeddings", "thumbnails", "sources")
                }
                self.save_part(str(block), {**arrays, "steps": known, "changes": self.changes[frames]})

    def _load(self, block: int) -> None:
        if stored := self.load_part(str(block)):
            new = self.sources[stored["steps"]] < 0
            for name in ("embeddings", "thumbnails", "sources"):
                getattr(self, name)[stored["steps"][new]] = stored[name][new]
            changes = self.changes[self._slices(block)[1]]
            np.copyto(changes, stored["changes"], where=stored["changes"] >= 0)

    def _slices(self, block: int) -> tuple[slice, slice]:
        frames = slice(*np.searchsorted(self._frame_blocks, [block, block + 1]))
        return slice(block * BLOCK_STEPS, (block + 1) * BLOCK_STEPS), frames


class Spool:
    """Pictures that were decoded on the way to others and not yet embedded, so none is decoded twice.

    They wait in a nameless file, which takes no memory and which the system removes even after a kill.
    """

    def __init__(self, side: int) -> None:
        self._side = side
        self._file: IO[bytes] | None = None
        self._offsets: dict[int, int] = {}
        self._lock = threading.Lock()

    def __contains__(self, step: int) -> bool:
        return step in self._offsets

    def put(self, step: int, picture: np.ndarray) -> None:
        with self._lock, suppress(OSError):  # With no room, it is decoded again when wanted.
            if step not in self._offsets and len(self._offsets) < SPOOL_PICTURES:
                self._file = self._file or tempfile.TemporaryFile(buffering=0, dir=Cache().root)  # noqa: SIM115
                offset = self._file.seek(0, 2)
                if self._file.write(picture.tobytes()) == picture.nbytes:
                    self._offsets[step] = offset

    def get(self, step: int) -> np.ndarray | None:
        with self._lock:
            if not self._file or step not in self._offsets:
                return None
            self._file.seek(self._offsets[step])
            return np.frombuffer(self._file.read(self._side**2 * 3), np.uint8).reshape(self._side, -1, 3)

    def clear(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
            self._file, self._offsets = None, {}
