"""Scores predicted spans against labels, as the benchmarks define it. Figures are in percent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from extractors.errors import InputError
from grounding.evaluation.labels import Label
from grounding.spans import iou

Prediction = Mapping[str, Any]
"""{"qid", "vid", "query", "pred_relevant_windows": [[start, end, score], ...]}, best first."""

RANKS = (1, 5)
THRESHOLDS = (0.1, 0.3, 0.5, 0.7)
AP_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AP_WINDOWS = 10
ROUNDING = 1e-9
"""An IoU of exactly 0.7 is a hit, even where floating point makes it 0.69999..."""
RESAMPLES = 1000


def score(predictions: Sequence[Prediction], labels: Sequence[Label]) -> dict[str, Any]:
    """Every measure, with its 95% interval; and the same "by_type". An unanswered query is a miss."""
    labels = [label for label in labels if label.windows]
    if not labels:
        raise InputError("No label has a start and an end, so there is nothing to score against.")
    ranked = ranked_windows(predictions, labels)
    measures = [measure(windows, label) for windows, label in zip(ranked, labels, strict=True)]
    result = summarize(measures, labels)
    result["unanswered"] = sum(not len(windows) for windows in ranked)
    result["by_type"] = {}
    for kind in sorted({label.type for label in labels if label.type}):
        chosen = [index for index, label in enumerate(labels) if label.type == kind]
        result["by_type"][kind] = summarize([measures[i] for i in chosen], [labels[i] for i in chosen])
    return result


def top_ious(predictions: Sequence[Prediction], labels: Sequence[Label]) -> np.ndarray:
    """For each label, from 0 to 1, the IoU of the first prediction with the right window nearest to it."""
    pairs = zip(ranked_windows(predictions, labels), labels, strict=True)
    return np.array([overlaps(windows[:1], label).max(initial=0) for windows, label in pairs])


def ranked_windows(predictions: Sequence[Prediction], labels: Sequence[Label]) -> list[np.ndarray]:
    """For each label, the (n, 3) windows of the prediction with its qid."""
    by_qid = {str(prediction["qid"]): prediction for prediction in predictions}
    if not any(str(label.qid) in by_qid for label in labels):
        raise InputError("No prediction has the qid of any label; check that the two files belong together.")
    ranked = []
    for label in labels:
        prediction = by_qid.get(str(label.qid), {})
        if str(prediction.get("vid", label.vid)) != label.vid:
            raise InputError(
                f"Query {label.qid} is about {prediction['vid']} in the predictions and {label.vid} in the "
                "labels; check that the two files belong together."
            )
        ranked.append(np.array(prediction.get("pred_relevant_windows", []), float).reshape(-1, 3))
    return ranked


def overlaps(windows: np.ndarray, label: Label) -> np.ndarray:
    """(predicted, right) IoUs."""
    return iou(windows[:, None, :2], np.reshape(label.windows, (1, -1, 2)))


def measure(windows: np.ndarray, label: Label) -> dict[str, float]:
    """One query's share of each measure, from 0 to 1."""
    ious = overlaps(windows, label)
    values = {
        f"R{rank}@{threshold}": float(ious[:rank].max(initial=0) >= threshold - ROUNDING)
        for rank in RANKS
        for threshold in THRESHOLDS
    }
    by_score = ious[np.argsort(-windows[:AP_WINDOWS, 2], kind="stable")]
    precisions = [average_precision(by_score, threshold) for threshold in AP_THRESHOLDS]
    return values | {"mIoU": ious[:1].max(initial=0), "mAP": float(np.mean(precisions))}


def average_precision(ious: np.ndarray, threshold: float) -> float:
    """QVHighlights' AP: each right window can be found once, and precision is interpolated."""
    free = np.ones(ious.shape[1], bool)
    hits = np.zeros(len(ious), bool)
    for rank in np.flatnonzero(ious.max(axis=1) >= threshold - ROUNDING):
        nearest = np.argmax(ious[rank] * free)
        if free[nearest] and ious[rank, nearest] >= threshold - ROUNDING:
            hits[rank], free[nearest] = True, False
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_from_here[hits].sum() / len(free))


def summarize(measures: Sequence[Mapping[str, float]], labels: Sequence[Label]) -> dict[str, Any]:
    names = list(measures[0])
    values = 100 * np.array([list(row.values()) for row in measures])
    videos = [label.vid for label in labels]
    return {
        "queries": len(labels),
        "videos": len(set(videos)),
        **dict(zip(names, values.mean(axis=0).round(2).tolist(), strict=True)),
        "intervals": dict(zip(names, bootstrap(values, videos).T.round(2).tolist(), strict=True)),
    }


def bootstrap(values: np.ndarray, videos: Sequence[str]) -> np.ndarray:
    """(2, ...): the 95% interval of the mean of (queries, ...) values.

    Whole videos are drawn, since the queries of one video succeed and fail together.
    """
    _, video_of, counts = np.unique(videos, return_inverse=True, return_counts=True)
    totals = np.zeros((len(counts), *values.shape[1:]))
    np.add.at(totals, video_of, values)
    random = np.random.default_rng(0)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
    return np.percentile(
        [totals[draw].sum(axis=0) / counts[draw].sum() for draw in draws], [2.5, 97.5], axis=0
    )
