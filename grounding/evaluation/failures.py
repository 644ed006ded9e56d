"""Sorts a system's answers by the kind of mistake, and finds what can be scored without looking at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grounding.evaluation.labels import Label, Window
from grounding.evaluation.metrics import HIT, RANKS, ROUNDING, overlaps
from grounding.evaluation.predictions import Prediction, matches_of, pair_with, ranked_of
from grounding.spans import iou

GRAZE, COVER = 0.2, 0.8
"""Of the shorter span. Two spans that share less are apart; if they share more, one holds the other."""
BLIND_STEPS = 20

KINDS = {
    "right": "The first answer overlaps a true moment with an IoU of 0.5 or more.",
    "missed": "There is no answer, or the model said that it found nothing.",
    "ranked lower": "The first answer is wrong, but one of the next four is right.",
    "wrong place": "The answer hardly touches the true moment, if at all.",
    "too long": "The answer holds the true moment, and much else.",
    "too short": "The answer is only a small part of the true moment.",
    "shifted": "The answer overlaps the true moment, but comes too early or too late.",
}
"""An answer is of the first kind that fits it."""


@dataclass(frozen=True)
class Outcome:
    kind: str
    iou: float
    truth: Window
    """Of the label's windows, the nearest to the answer."""
    predicted: Window | None
    confidence: float | None


def diagnose(predictions: Sequence[Prediction], labels: Sequence[Label]) -> list[Outcome]:
    """One outcome for each label. Every label must have a window."""
    return [outcome_of(*pair) for pair in zip(pair_with(predictions, labels), labels, strict=True)]


def outcome_of(prediction: Prediction, label: Label) -> Outcome:
    windows, found = ranked_of(prediction), len(matches_of(prediction)) > 0
    if not len(windows):
        return Outcome("missed", 0.0, label.windows[0], None, None)
    ious = overlaps(windows[: max(RANKS)], label)
    start, end, confidence = windows[0].tolist()
    best = float(ious[0].max())
    if best > 0:
        truth = label.windows[ious[0].argmax()]
    else:
        truth = min(label.windows, key=lambda window: abs(sum(window) - start - end))
    if best >= HIT - ROUNDING:
        kind = "right"
    elif not found:
        kind = "missed"
    elif ious.max() >= HIT - ROUNDING:
        kind = "ranked lower"
    else:
        kind = misfit((start, end), truth)
    return Outcome(kind, best, truth, (start, end), confidence)


def misfit(predicted: Window, truth: Window) -> str:
    length, true_length = predicted[1] - predicted[0], truth[1] - truth[0]
    shared = min(predicted[1], truth[1]) - max(predicted[0], truth[0])
    shorter = min(length, true_length)
    if shared <= max(GRAZE * shorter, 0):
        return "wrong place"
    if shared < COVER * shorter:
        return "shifted"
    return "too long" if length > true_length else "too short"


def blind_span(labels: Sequence[Label], durations: Sequence[float]) -> Window:
    """The one span, in shares of a video's length, that has the highest mean IoU over these very labels."""
    shares = np.concatenate(
        [np.divide(label.windows, duration) for label, duration in zip(labels, durations, strict=True)]
    )
    firsts = np.cumsum([0, *(len(label.windows) for label in labels[:-1])])
    spans = np.transpose(np.triu_indices(BLIND_STEPS + 1, k=1)) / BLIND_STEPS
    start, end = max(spans, key=lambda span: np.maximum.reduceat(iou(shares, span), firsts).mean())
    return float(start), float(end)
