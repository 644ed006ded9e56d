"""The heatmap of an answer: warm where the evidence is, hottest on the moments, and cold if nothing fits."""

from collections.abc import Sequence

import numpy as np

from grounding.answer import Heatmap, Moment

FEWEST_STEPS, MOST_STEPS = 240, 7200
MOMENT_SHARE = 0.55


def heat_edges(duration: float) -> np.ndarray:
    return np.linspace(0, duration, int(np.clip(duration, FEWEST_STEPS, MOST_STEPS)) + 1)


def as_heatmap(edges: np.ndarray, scores: np.ndarray) -> Heatmap:
    times = (edges[:-1] + edges[1:]) / 2
    return Heatmap(times.round(4).tolist(), scores.astype(float).clip(0, 1).round(4).tolist())


def warmth(presence: float) -> float:
    """A quarter at the threshold of `found`."""
    return presence**2


def answer_heat(
    edges: np.ndarray, lane: np.ndarray, moments: Sequence[Moment], presence: float
) -> np.ndarray:
    inside = np.zeros(len(lane))
    for moment in moments:
        covered = np.diff(edges.clip(moment.start, moment.end)) / np.diff(edges)
        inside += covered * (moment.confidence / max(moments[0].confidence, 1e-9)) ** 2
    return MOMENT_SHARE * warmth(presence) * inside + (1 - MOMENT_SHARE) * lane


def reweigh(heatmap: Heatmap, moments: Sequence[Moment], shares: np.ndarray) -> Heatmap:
    """The same heatmap for a new ranking, in which each moment has this share of the top confidence."""
    times, scores = np.array(heatmap.times), np.array(heatmap.scores)
    hottest = scores.max()
    for moment, share in zip(moments, shares, strict=True):
        if (inside := (times >= moment.start) & (times <= moment.end)).any():
            scores[inside] *= (
                hottest
                * (MOMENT_SHARE * share + 1 - MOMENT_SHARE)
                / max(scores[inside].max(), (1 - share) * hottest, 1e-9)
            )
    return Heatmap(heatmap.times, scores.round(4).tolist())
