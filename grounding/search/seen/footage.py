"""The pictures of a video that have been looked at, and what can be known of them before any query."""

import numpy as np

from extractors.pictures.close_ups import Regions
from grounding.spans import average_between

SCALE = 100.0
"""About what the encoder multiplies a cosine by to get a logit."""
BANK_SCORE_SOFTNESS = 2.0
"""In logits. The more, the less a picture's `bank_score` hangs on the one sentence that happens to fit it."""
ACTION_SECONDS = 7.0
"""How long one thing that a person does is taken to last."""
REACHES = (2, 6)
"""In pictures: how far to each side of a border two scenes are compared."""


def variety(embeddings: np.ndarray) -> float:
    """About 0.04 within one shot, and 0.2 across many."""
    return float(1 - np.linalg.norm(embeddings.mean(axis=0)))


def uncutness(embeddings: np.ndarray) -> float:
    """1 for pictures of one shot, and 0 for those of an edited video."""
    return float(np.interp(variety(embeddings), [0.07, 0.15], [1, 0]))


def soft_maximum(logits: np.ndarray, softness: float) -> np.ndarray:
    """Along the last axis: between the mean and the largest."""
    return softness * np.log(np.exp(logits / softness).mean(axis=-1))


def best_run(gains: np.ndarray) -> slice:
    """The consecutive entries with the largest sum: none, if all are negative."""
    totals = np.r_[0, np.cumsum(gains)]
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return slice(int(np.argmin(totals[: stop + 1])), stop)


class Footage:
    """N pictures, at some or all of a video's steps. Each stands for the time up to halfway to the next."""

    def __init__(
        self,
        steps: np.ndarray,
        embeddings: np.ndarray,
        duration: float,
        bank: np.ndarray,
        regions: Regions | None = None,
    ) -> None:
        self.steps, self.embeddings, self.duration = steps, embeddings, duration
        self.regions = regions
        self.borders = np.concatenate([[0], (steps[:-1] + steps[1:] + 1) / 2, [duration]])
        """(N + 1,) in seconds."""
        self._lift = 0.0
        general = self.logits(bank.T)
        if regions:  # The best of several regions beats the whole picture at any sentence.
            self._lift = float(general.mean() - SCALE * embeddings.mean(axis=0) @ bank.mean(axis=0))
        self.bank_score = soft_maximum(general - self._lift, BANK_SCORE_SOFTNESS)
        """(N,) how well each picture matches sentences in general. Some pictures match everything."""
        self.changes = 1 - np.einsum("nd,nd->n", embeddings[:-1], embeddings[1:])
        """(N - 1,) across each inner border."""
        around = np.pad(self.changes, 1, "edge") if len(steps) > 1 else np.zeros(2)
        self.liveliness = np.log(0.01 + around[:-1] + around[1:])
        """(N,) how much each picture differs from its neighbours."""

    def logits(self, sentences: np.ndarray) -> np.ndarray:
        """(width, ...) -> (N, ...): each picture's match, half of it from the regions where things move."""
        whole = SCALE * (self.embeddings @ sentences)
        if not self.regions:
            return whole
        near = np.exp(SCALE * np.tensordot(self.regions.embeddings, sentences, 1))
        return (whole + np.log(np.einsum("nr,nr...->n...", self.regions.shares, near))) / 2 - self._lift

    def rows(self, start: float, end: float) -> slice:
        """The pictures that stand for some of this time."""
        first, last = np.searchsorted(self.borders[1:-1], [start + 1e-6, end - 1e-6])
        return slice(int(first), int(max(first, last)) + 1)

    def grid(self, start: float, end: float, cells: int) -> np.ndarray:
        """(cells + 1,) nearly equal edges. Each moves to the largest change near it, to lie on a cut."""
        edges = np.linspace(start, end, cells + 1)
        rows = self.rows(start, end)
        borders = np.arange(rows.start + 1, rows.stop)
        borders = borders[np.argsort(self.changes[borders - 1], kind="stable")]
        nearest = np.rint((self.borders[borders] - start) / (end - start) * cells).astype(int)
        inner = (nearest > 0) & (nearest < cells)
        edges[nearest[inner]] = self.borders[borders[inner]]  # The largest is written last.
        return edges

    def average(self, values: np.ndarray, rows: slice, edges: np.ndarray) -> np.ndarray:
        """The mean between each pair of edges of `values`, which has one row for each picture in `rows`."""
        borders = self.borders[rows.start : rows.stop + 1]
        return average_between(values, np.interp(edges, borders, np.arange(len(borders))))

    def breaks(self, rows: slice, edges: np.ndarray) -> np.ndarray:
        """(len(edges), 6) features that one scene gives way to another at each edge."""
        embeddings = self.embeddings[rows]
        count = len(embeddings)
        features = np.zeros((count + 1, 6))
        if count > 1:
            changes = self.changes[rows.start : rows.stop - 1].clip(0)
            typical = np.median(changes) + 0.02
            ahead = np.full((count + max(REACHES), 2 * max(REACHES)), np.nan)  # Row -1 is outside the video.
            for lag in range(1, min(2 * max(REACHES), count)):
                ahead[: count - lag, lag] = np.einsum("nd,nd->n", embeddings[:-lag], embeddings[lag:])
            columns = [4 * changes, np.log1p(changes / typical)]
            for reach in REACHES:
                back, forth = np.ogrid[:reach, :reach]
                across = ahead[np.arange(count - 1)[:, None, None] - back, back + forth + 1]
                # A scene that cuts between two cameras comes back, which the best pair shows.
                columns += [4 * (1 - np.nanmean(across, (1, 2))), 4 * (1 - np.nanmax(across, (1, 2)))]
            features[1:-1] = np.column_stack(columns)
        borders = self.borders[rows.start : rows.stop + 1]
        nearest = np.rint(np.interp(borders, edges, np.arange(len(edges)))).astype(int)
        at_edges = np.zeros((len(edges), features.shape[1]))
        np.maximum.at(at_edges, nearest, features)
        return at_edges
