"""Arithmetic on spans of time, and how a network's scores become spans."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

LIKELIEST = (400, 100)
"""How many spans are weighed against each other for the first answer, and for each later one."""


def iou(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Intersection over union of (..., 2) spans, broadcast against each other."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    shared = np.maximum(np.minimum(a[..., 1], b[..., 1]) - np.maximum(a[..., 0], b[..., 0]), 0)
    union = (a[..., 1] - a[..., 0]) + (b[..., 1] - b[..., 0]) - shared
    return shared / np.maximum(union, 1e-9)


def average_between(features: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean of (T, ...) features between each pair of fractional edges, where step i covers [i, i + 1)."""
    column = (-1, *[1] * (features.ndim - 1))
    totals = np.cumsum(features, axis=0, dtype=np.float64)
    step = np.clip(edges.astype(int), 0, len(features) - 1)
    integral = totals[step] - (step + 1 - edges).reshape(column) * features[step]
    return (np.diff(integral, axis=0) / np.diff(edges).reshape(column)).astype(np.float32)


def resample(features: np.ndarray, steps: int) -> np.ndarray:
    """Stretches or squeezes (T, ...) features to `steps` equal cells."""
    return average_between(features, np.linspace(0, len(features), steps + 1))


def in_cells(span: tuple[float, float], edges: np.ndarray) -> tuple[float, float]:
    """A span in seconds, counted in the cells between `edges`."""
    start, end = np.interp(span, edges, np.arange(len(edges)))
    return float(start), float(end)


def joined(spans: ArrayLike, gap: float = 1e-3) -> np.ndarray:
    """(K, 2) in order, with those that overlap or touch made one."""
    merged: list[list[float]] = []
    for start, end in sorted(np.reshape(spans, (-1, 2)).tolist()):
        if merged and start <= merged[-1][1] + gap:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return np.reshape(merged, (-1, 2))


def choose_spans(spans: np.ndarray, scores: np.ndarray, *, expected_iou: bool = False) -> Iterator[int]:
    """The best of (n, 2) spans, then the best that overlaps no earlier one, and so on, as indices.

    With `expected_iou` the scores are a distribution, and the best span is the one that overlaps most of it.
    """
    free, weighed = np.arange(len(spans)), LIKELIEST[0]
    while len(free):
        best = free[scores[free].argmax()]
        if expected_iou:
            count = min(weighed, len(free))
            likeliest = free[np.sort(np.argpartition(-scores[free], count - 1)[:count])]
            best = likeliest[
                np.argmax(iou(spans[likeliest, None], spans[None, likeliest]) @ scores[likeliest])
            ]
        yield int(best)
        start, end = spans[best]
        free = free[((spans[free, 1] <= start) | (spans[free, 0] >= end)) & (free != best)]
        weighed = LIKELIEST[1]


def every_span(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A network's (T, T) map -> (n, 2) spans as (first step, last step + 1), and their scores."""
    starts, lasts = np.triu_indices(len(scores))
    return np.stack([starts, lasts + 1], axis=1), scores[starts, lasts].astype(float)


def best_spans(scores: np.ndarray, top: int, *, expected_iou: bool = True) -> list[tuple[int, int, float]]:
    """Up to `top` spans, best first, from a (T, T) map that is read as a distribution.

    Each is (first step, last step + 1, the mass of the spans that it overlaps by half or more).
    """
    spans, mass = every_span(scores)
    mass = (mass + 1e-30) / (mass + 1e-30).sum()
    chosen = []
    for index in islice(choose_spans(spans, mass, expected_iou=expected_iou), top):
        start, end = spans[index].tolist()
        chosen.append((start, end, float(mass[iou(spans, (start, end)) >= 0.5].sum())))
        mass = mass * ((spans[:, 1] <= start) | (spans[:, 0] >= end))
    return chosen


def inside_probability(scores: np.ndarray) -> np.ndarray:
    """(T,): the mass of the spans that hold each step, from such a map."""
    mass = np.triu(scores.astype(float) + 1e-30)
    mass /= mass.sum()
    started, ended = np.cumsum(mass.sum(axis=1)), np.cumsum(mass.sum(axis=0)) - mass.sum(axis=0)
    return np.clip(started - ended, 0, 1)


DECODERS: dict[str, Callable[[np.ndarray, int], list[tuple[int, int, float]]]] = {
    "likeliest": partial(best_spans, expected_iou=False),
    "expected_iou": best_spans,
}
"""The papers take the likeliest span."""
