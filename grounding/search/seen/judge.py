"""How far to trust a span: a logistic regression on the evidence, fitted to held-out training clips.

A network says where the span would be within one window. This says how that compares across windows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractors.vectors import unit
from grounding.search.logistic import probability
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import best_run, soft_maximum, uncutness, variety
from grounding.spans import iou

SAME_LOOK = 0.93


@dataclass(frozen=True)
class Candidate:
    start: float
    end: float
    share: float
    """The network's probability that this is the span, if the span is in this window."""
    edges: np.ndarray
    """The window's."""
    confidence: float = 0.0

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end

    @property
    def window(self) -> tuple[float, float]:
        return self.edges[0], self.edges[-1]


def rate(weights: np.ndarray, seen: SeenEvidence, candidates: Sequence[Candidate]) -> list[Candidate]:
    chances = probability(weights, span_features(seen, candidates))
    # Within one shot, the network's own order is the better.
    if uncutness(seen.footage.embeddings) > 0.5 and len({one.edges[0] for one in candidates}) == 1:
        chances = np.minimum.accumulate(chances)
    return [replace(one, confidence=float(chance)) for one, chance in zip(candidates, chances, strict=True)]


def span_features(seen: SeenEvidence, candidates: Sequence[Candidate]) -> np.ndarray:
    """(candidates, features): the network's belief in each, how well it fits, and how it compares."""
    footage = seen.footage
    spans = np.array([one.span for one in candidates])
    inside = [footage.rows(*span) for span in spans]
    shares = np.log(np.clip([one.share for one in candidates], 1e-5, 1))
    levels = np.array(
        [[level(seen.logits[rows]), level(seen.match[rows]), seen.fit[rows].mean()] for rows in inside]
    )
    rivals = iou(spans[:, None], spans[None]) == 0
    # A rival that looks the same is the same thing again, and no reason for doubt.
    looks = unit(np.array([footage.embeddings[rows].mean(axis=0) for rows in inside]))
    others = rivals & (looks @ looks.T < SAME_LOOK)
    margins = [
        levels - np.where(among[..., None], levels, levels.min(axis=0)).max(axis=1)
        for among in (rivals, others)
    ]
    _, leaders, window = np.unique(
        [one.edges[0] for one in candidates], return_index=True, return_inverse=True
    )
    uncut = np.array([uncutness(footage.embeddings[footage.rows(*candidates[i].window)]) for i in leaders])
    relative = np.column_stack(
        [np.ones(len(spans)), shares / 3, np.exp(shares), np.hstack(margins).clip(-9, 9) / 3]
    )
    features = np.column_stack(
        [
            relative,
            np.exp(shares) @ (rivals & ~others),
            (levels - [8, 3, seen.usual_fit]) / 5,
            np.log(np.diff(spans) / 10),
            np.log1p([deepest_lull(seen, *span)[2] for span in spans]) / 2,
            [5 * variety(footage.embeddings[rows]) for rows in inside],
            np.full(len(spans), np.log(footage.duration / 100) / 2),
        ]
    )
    # The features mean other things where there are many windows. Without cuts only the relative ones count,
    # since the absolute levels of uncut training videos are made up.
    uncut = uncut[window, None]
    return np.hstack([features * (1 - uncut), features * (1 - uncut) * (len(leaders) > 1), relative * uncut])


def deepest_lull(seen: SeenEvidence, start: float, end: float) -> tuple[float, float, float]:
    """The stretch within a span that fits the query worst: its start, its end and how much it takes away."""
    rows = seen.footage.rows(start, end)
    fit, borders = seen.fit[rows], seen.footage.borders[rows.start : rows.stop + 1]
    loss = ((level(fit) + seen.usual_fit) / 2 - fit).clip(-3, 3) * np.diff(borders)
    lull = best_run(loss)
    return float(borders[lull.start]), float(borders[lull.stop]), float(loss[lull].sum())


def level(values: np.ndarray) -> float:
    """Between the mean and the best, since a sentence often describes only part of a moment."""
    return float(soft_maximum(values, 2))
