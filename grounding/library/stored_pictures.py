"""Stands in for a `PictureIndex` with what a library has kept, so that a search opens no video."""

import threading
from collections.abc import Sequence

import numpy as np

from extractors.media.timeline import count_steps
from extractors.pictures.index import Pictures
from extractors.vectors import unit
from grounding.library.recording import Glance


class StoredPictures:
    """A step between two kept pictures blends them, or takes the one on its own side of a cut."""

    def __init__(self, glance: Glance, duration: float) -> None:
        self._kept = glance
        self.glance = self.first_look = glance.steps
        self.steps = count_steps(duration)

    def look(self, steps: Sequence[int] | np.ndarray, cancelled: threading.Event | None = None) -> Pictures:
        kept, wanted = self._kept, np.unique(np.asarray(steps, int))
        place = np.interp(wanted, kept.steps, np.arange(len(kept.steps)))
        before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
        cuts, times = kept.cuts[after], wanted + 0.5
        later = np.where(np.isnan(cuts), place - before, times >= cuts).astype(np.float32)[:, None]
        return Pictures(
            wanted, times, unit((1 - later) * kept.embeddings[before] + later * kept.embeddings[after])
        )

    def look_closer(self, cancelled: threading.Event | None = None) -> None:
        """A library keeps no regions."""

    def sharpest_change(self, start: float, end: float) -> tuple[float, float]:
        cuts = self._kept.cuts[(self._kept.cuts > start) & (self._kept.cuts <= end)]
        return (float(cuts[0]), 1.0) if len(cuts) else ((start + end) / 2, 0.0)
