"""A video as the pictures that were taken of it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Pictures:
    """N pictures in order, which between them stand for the whole video."""

    borders: np.ndarray
    """(N + 1,) picture i stands for the seconds from borders[i] to borders[i + 1]."""
    times: np.ndarray
    """(N,) when its own frame is shown."""
    cuts: np.ndarray
    """(N,) whether a shot begins with it."""
    embeddings: np.ndarray
    """(N, width) float32, of unit length."""
    is_whole: bool = True
    """False if the embeddings are rough ones, from mosaics."""

    @property
    def duration(self) -> float:
        return float(self.borders[-1])

    def rows(self, start: float, end: float) -> slice:
        """The pictures that stand for some of this time: one at least."""
        first, last = np.searchsorted(self.borders[1:-1], [start + 1e-6, end - 1e-6])
        return slice(int(first), int(max(first, last)) + 1)

    def average(self, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """(N, K) values -> (T, K): their means over the time between each pair of edges."""
        seconds = np.diff(self.borders)[:, None]
        totals = np.vstack([np.zeros_like(values[:1]), np.cumsum(values * seconds, axis=0)])
        rows = (np.searchsorted(self.borders, edges, "right") - 1).clip(0, len(values) - 1)
        until = totals[rows] + (edges - self.borders[rows])[:, None] * values[rows]
        return np.diff(until, axis=0) / np.diff(edges)[:, None]

    def part(self, rows: slice) -> "Pictures":
        """Still on the whole video's clock."""
        borders = self.borders[rows.start : rows.stop + 1]
        return Pictures(borders, self.times[rows], self.cuts[rows], self.embeddings[rows], self.is_whole)
