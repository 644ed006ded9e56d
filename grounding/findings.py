"""What a grounder finds, and the one decoder that makes an answer of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from grounding.answer import Answer, Check, Heatmap, Moment
from grounding.spans import choose_spans

FOUND = 0.5
"""The presence from which the best candidate is a match."""
ALSO_A_MATCH = 0.65
"""Any other is one too if it has this share of the best one's support."""
FEWEST_HEAT_STEPS, MOST_HEAT_STEPS = 240, 7200
MATCH_HEAT = 0.4
"""The share of the heatmap that marks the matches. The rest shows the lanes."""


@dataclass(frozen=True)
class Candidate:
    start: float
    end: float
    confidence: float
    """The probability that it overlaps a true moment with an IoU of 0.5 or more."""
    support: float
    """The probability that the thing is happening during it, however well it is bounded."""
    edges: np.ndarray
    """Those of the cells that the network chose it from."""
    peak: float | None = None
    """When its picture fits best. None if it was found by its words."""
    quote: str | None = None

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end


@dataclass(frozen=True)
class Findings:
    duration: float
    candidates: list[Candidate]
    """Best first, and not overlapping."""
    presence: float
    """The probability that the video holds the thing."""
    model: str
    lanes: dict[str, np.ndarray] = field(default_factory=dict)
    """From 0 to 1 between each pair of `heat_edges`."""
    check: Check = "needless"

    @property
    def matches(self) -> list[Candidate]:
        if self.presence < FOUND or not self.candidates:
            return []
        return [one for one in self.candidates if one.support >= ALSO_A_MATCH * self.candidates[0].support]

    def answer(self, query: str, top: int) -> Answer:
        matches = self.matches
        taken = {one.span for one in matches}
        guesses = [one for one in self.candidates if one.span not in taken]
        moments = [self._moment(one) for one in matches + guesses[:top]]
        edges = heat_edges(self.duration)
        heat = (1 - MATCH_HEAT) * np.max([np.zeros(len(edges) - 1), *self.lanes.values()], axis=0)
        for one in matches:
            strength = self.presence * min(one.support / max(matches[0].support, 1e-9), 1)
            heat += MATCH_HEAT * strength * np.diff(edges.clip(*one.span)) / np.diff(edges)
        lanes = {name: _heatmap(edges, lane) for name, lane in self.lanes.items()}
        return Answer(
            query,
            self.duration,
            self.presence,
            moments[:top],
            _heatmap(edges, heat),
            self.model,
            lanes,
            check=self.check,
            matches=moments[: len(matches)],
        )

    def _moment(self, candidate: Candidate) -> Moment:
        start, end = round(candidate.start, 3), min(round(candidate.end, 3), self.duration)
        return Moment(start, end, round(min(candidate.confidence, 1.0), 4), candidate.quote)


def without_overlaps(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The most confident first, without those that overlap a better one."""
    spans, confidences = (
        np.array([getattr(one, name) for one in candidates]) for name in ("span", "confidence")
    )
    return [candidates[index] for index in choose_spans(spans, confidences)]


def heat_edges(duration: float) -> np.ndarray:
    return np.linspace(0, duration, int(np.clip(2 * duration, FEWEST_HEAT_STEPS, MOST_HEAT_STEPS)) + 1)


def as_lane(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Values between any edges -> the highest in each step of the heatmap, so that no short one is lost."""
    steps = heat_edges(float(edges[-1]))
    firsts, lasts = (
        (np.searchsorted(edges, times) - 1).clip(0, len(values) - 1)
        for times in (steps[:-1] + 1e-6, steps[1:] - 1e-6)
    )
    return np.maximum(np.maximum.reduceat(values, firsts), values[lasts])


def _heatmap(edges: np.ndarray, scores: np.ndarray) -> Heatmap:
    times = (edges[:-1] + edges[1:]) / 2
    return Heatmap(times.round(4).tolist(), scores.astype(float).clip(0, 1).round(4).tolist())
