"""Other showings of the best moment. A network splits its belief between them, and bounds each anew."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import Footage, best_run, uncutness
from grounding.search.seen.judge import Candidate, level
from grounding.spans import iou

ALIKE = 0.78
"""The cosine above which two pictures are more likely of one scene than of two."""
MOST_REPEATS = 4
MOST_PICTURES = 64
PATTERNS = 4
"""How many of the likeliest candidates are tried as the one that the others repeat."""
SLACK_LOGITS = 1.5
"""A showing may fit this much worse and be as likely, since other pictures of it were looked at."""


def showings(seen: SeenEvidence, ranked: Sequence[Candidate]) -> list[Candidate]:
    """Every showing of the best moment, bounded as the candidates most agree. None if it comes once."""
    if uncutness(seen.footage.embeddings) > 0:
        return []
    spans, confidences = _spans(ranked), np.array([one.confidence for one in ranked])

    def agreement(family: list[Candidate]) -> float:
        overlaps = iou(spans[:, None], _spans(family)[None])
        return float(confidences @ overlaps.max(axis=1)) * bool(overlaps[0].any())

    families = [[one, *_repeats(seen, one)] for one in ranked[:PATTERNS]]
    family = max((one for one in families if len(one) > 1), key=agreement, default=[])
    if not family or agreement(family) < ranked[0].confidence:
        return []
    best = level(seen.fit[seen.footage.rows(*ranked[0].span)])
    levels = [level(seen.fit[seen.footage.rows(*one.span)]) for one in family]
    shortfalls = np.maximum(best - np.array(levels) - SLACK_LOGITS, 0) + 0.02 * np.arange(len(family))
    return [
        replace(one, confidence=ranked[0].confidence * math.exp(-shortfall))
        for one, shortfall in zip(family, shortfalls, strict=True)
    ]


def _repeats(seen: SeenEvidence, pattern: Candidate) -> list[Candidate]:
    """Stretches about as long as the pattern, in which the pictures look like its own."""
    footage, own = seen.footage, seen.footage.rows(*pattern.span)
    length = pattern.end - pattern.start
    pictures = footage.embeddings[own][:: (own.stop - own.start) // MOST_PICTURES + 1]
    gain = ((footage.embeddings @ pictures.T).max(axis=1) - ALIKE) * np.diff(footage.borders)
    found, rows = [], own
    for _ in range(MOST_REPEATS):
        gain[rows] = -1e3
        rows = _best_stretch(footage, gain, length)
        start, end = footage.borders[[rows.start, rows.stop]].tolist()
        if gain[rows].sum() <= 0:
            break
        if 0.5 < (end - start) / length < 2 and (rows.stop < own.start or rows.start > own.stop):
            found.append(replace(pattern, start=start, end=end))
    return found


def _best_stretch(footage: Footage, gain: np.ndarray, length: float) -> slice:
    """A run of twice the length may be two showings with something like them between."""
    rows = best_run(gain)
    borders, totals = footage.borders[rows.start : rows.stop + 1], np.r_[0, gain[rows].cumsum()]
    if borders[-1] - borders[0] < 2 * length:
        return rows
    stops = np.searchsorted(borders, borders + length - 1).clip(max=len(borders) - 1)
    first = int((totals[stops] - totals).argmax())
    return slice(rows.start + first, rows.start + int(stops[first]))


def _spans(candidates: Sequence[Candidate]) -> np.ndarray:
    return np.array([one.span for one in candidates])
