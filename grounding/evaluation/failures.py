"""Sorts a system's answers by the kind of mistake, and finds what can be scored without looking at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grounding.evaluation.labels import Label, Window
from grounding.evaluation.metrics import HIT, RANKS, ROUNDING, overlaps, set_iou
from grounding.evaluation.predictions import Prediction, matches_of, pair_with, ranked_of
from grounding.spans import iou

GRAZE, COVER = 0.2, 0.8
"""Of the shorter span. Two spans that share less are apart; if they share more, one holds the other."""
BLIND_STEPS = 20

PRESENT_KINDS = {
    "right": "The first answer overlaps a true moment with an IoU of 0.5 or more.",
    "missed": "There is no answer, or the model said that it found nothing.",
    "ranked lower": "The first answer is wrong, but one of the next four is right.",
    "wrong place": "The answer hardly touches the true moment, if at all.",
    "too long": "The answer holds the true moment, and much else.",
    "too short": "The answer is only a small part of the true moment.",
    "shifted": "The answer overlaps the true moment, but comes too early or too late.",
}
"""An answer is of the first kind that fits it."""
ABSENT_KINDS = {
    "rightly not found": "The thing is not in the video, and the model said so.",
    "falsely found": "The thing is not in the video, but the model found it.",
}
KINDS = PRESENT_KINDS | ABSENT_KINDS
SUCCESSES = ("right", "rightly not found")


@dataclass(frozen=True)
class Outcome:
    kind: str
    iou: float
    """Of the first answer. An absent query has 1 if it was rightly not found, and otherwise 0."""
    set_iou: float | None = None
    truth: Window | None = None
    """Of the label's windows, the nearest to the answer."""
    predicted: Window | None = None
    confidence: float | None = None
    matches: Sequence[Window] = ()


def diagnose(predictions: Sequence[Prediction], labels: Sequence[Label]) -> list[Outcome]:
    """One outcome for each label."""
    return [outcome_of(*pair) for pair in zip(pair_with(predictions, labels), labels, strict=True)]


def outcome_of(prediction: Prediction, label: Label) -> Outcome:
    windows, matched = ranked_of(prediction), matches_of(prediction)
    matches = [(start, end) for start, end, _ in matched.tolist()]
    if not label.windows:
        if matches:
            confidence = float(matched[0, 2])
            return Outcome("falsely found", 0.0, predicted=matches[0], confidence=confidence, matches=matches)
        return Outcome("rightly not found", 1.0) if prediction else Outcome("missed", 0.0)
    shared = set_iou(matched[:, :2], np.array(label.windows))
    if not len(windows):
        return Outcome("missed", 0.0, shared, label.windows[0], matches=matches)
    ious = overlaps(windows[: max(RANKS)], label)
    start, end, confidence = windows[0].tolist()
    best, truth = float(ious[0].max()), nearest(label.windows, (start, end))
    if best >= HIT - ROUNDING:
        kind = "right"
    elif not matches:
        kind = "missed"
    elif ious.max() >= HIT - ROUNDING:
        kind = "ranked lower"
    else:
        kind = misfit((start, end), truth)
    return Outcome(kind, best, shared, truth, (start, end), confidence, matches)


def nearest(windows: Sequence[Window], span: Window) -> Window:
    """By overlap, or where there is none, by their centres."""
    return min(windows, key=lambda window: (-float(iou(window, span)), abs(sum(window) - sum(span))))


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
