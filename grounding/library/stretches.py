"""A stretch of one of a library's videos, read from the tables as a source that a grounder can search."""

import threading
from dataclasses import dataclass
from typing import cast

import numpy as np

from extractors.pictures.index import PictureIndex
from extractors.pictures.pictures import Pictures
from extractors.text.cue import Cue
from grounding.library.rows import Entry
from grounding.library.store import Store
from grounding.source import Source

STRETCH_SECONDS = 300


@dataclass(frozen=True, eq=False)
class StoredIndex:
    """Stands in for a `PictureIndex`, so that a search decodes no video."""

    pictures: Pictures

    def look(self, cancelled: threading.Event | None = None) -> Pictures:
        return self.pictures


@dataclass(frozen=True)
class Stretch:
    entry: Entry
    start: int
    end: float

    @classmethod
    def whole(cls, entry: Entry) -> "Stretch":
        return cls(entry, 0, entry.duration)

    @classmethod
    def around(cls, entry: Entry, seconds: float) -> "Stretch":
        if entry.duration <= 2 * STRETCH_SECONDS:
            return cls.whole(entry)
        start = int(np.clip(seconds - STRETCH_SECONDS / 2, 0, np.ceil(entry.duration - STRETCH_SECONDS)))
        return cls(entry, start, min(start + STRETCH_SECONDS, entry.duration))

    def read(self, store: Store) -> Source:
        """On a clock that starts with the stretch."""
        video, start = self.entry.video, self.start
        pictures = store.pictures(video, start, self.end)
        index = cast(PictureIndex, StoredIndex(pictures)) if pictures else None
        cues, lines = store.lines(video, start, self.end)
        cues = [Cue(cue.start - start, max(cue.end - start, 0.001), cue.text) for cue in cues]
        return Source(self.entry.path.name, self.end - start, pictures=index, cues=cues, cue_embeddings=lines)
