"""Chooses the few stretches of a library that are worth grounding, and reads them as sources."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from extractors.text.cue import Cue
from grounding.library.rows import Entry
from grounding.library.store import Hit, Store
from grounding.library.stored_pictures import StoredPictures
from grounding.source import Source

STRETCH_SECONDS = 1200
"""A longer video is grounded only around its hits, so that no search slows with the length of one."""
MARGIN_SECONDS = 120
"""A hit this near where a stretch was cut out gets a stretch of its own."""
STRETCHES_PER_VIDEO = 3
HITS_PER_STRETCH = 12
ROUNDS = 3

Search = Callable[[int, Collection[int]], list[Hit]]
"""Takes how many hits to give, best first, and the videos to leave out."""


@dataclass(frozen=True)
class Stretch:
    entry: Entry
    start: int
    end: float

    @classmethod
    def around(cls, entry: Entry, seconds: float) -> "Stretch":
        if entry.duration <= 1.25 * STRETCH_SECONDS:
            return cls(entry, 0, entry.duration)
        start = int(np.clip(seconds - STRETCH_SECONDS / 2, 0, np.ceil(entry.duration - STRETCH_SECONDS)))
        return cls(entry, start, min(start + STRETCH_SECONDS, entry.duration))

    def holds(self, video: int, seconds: float) -> bool:
        first = self.start + MARGIN_SECONDS if self.start else -np.inf
        last = self.end - MARGIN_SECONDS if self.end < self.entry.duration else np.inf
        return video == self.entry.video and first <= seconds <= last

    def read(self, store: Store) -> Source:
        """On a clock that starts with the stretch."""
        video, start, duration = self.entry.video, self.start, self.end - self.start
        glance = store.glance(video, start, self.end)
        glance = replace(glance, steps=glance.steps - start, cuts=glance.cuts - start)
        pictures: Any = StoredPictures(glance, duration) if len(glance.steps) else None
        cues, embeddings = store.lines(video, start, self.end)
        cues = [Cue(cue.start - start, max(cue.end - start, 0.001), cue.text) for cue in cues]
        return Source(self.entry.path.name, duration, pictures=pictures, cues=cues, cue_embeddings=embeddings)


def choose_stretches(
    store: Store, seen: np.ndarray, said: tuple[str, np.ndarray] | None, count: int
) -> list[Stretch]:
    """`count` by the query's vector among the pictures, and a third each by its meaning and words."""
    searches: list[tuple[Search, int]] = [(partial(store.nearest, "pictures", seen), count)]
    if said:
        searches.append((partial(store.nearest, "lines", said[1]), count // 3))
        searches.append((partial(store.matching, said[0]), count // 3))
    chosen: list[Stretch] = []
    for search, quota in searches:
        chosen += [stretch for stretch in _best(store, search, quota, chosen) if stretch not in chosen]
    return chosen


def _best(store: Store, search: Search, quota: int, earlier: list[Stretch]) -> list[Stretch]:
    """One long shot can take every hit, so the search is run again without the videos that it has given."""
    best: list[Stretch] = []
    taken: Counter[int] = Counter()
    met: set[int] = set()
    for _ in range(ROUNDS):
        hits = search(HITS_PER_STRETCH * quota, met)
        videos = {video for video, _ in hits}
        met |= videos
        entries = _one_file_each(store.entries(videos))
        for video, seconds in hits:
            is_new = not any(stretch.holds(video, seconds) for stretch in best)
            if is_new and video in entries and taken[video] < STRETCHES_PER_VIDEO and len(best) < quota:
                holders = (stretch for stretch in earlier if stretch.holds(video, seconds))
                best.append(next(holders, Stretch.around(entries[video], seconds)))
                taken[video] += 1
        if len(best) == quota or len(hits) < HITS_PER_STRETCH * quota:
            break
    return best


def _one_file_each(entries: list[Entry]) -> dict[int, Entry]:
    """Of a video's copies, the first that is at hand."""
    chosen: dict[int, Entry] = {}
    for entry in entries:
        rival = chosen.get(entry.video)
        if rival is None or (not rival.is_available() and entry.is_available()):
            chosen[entry.video] = entry
    return chosen
