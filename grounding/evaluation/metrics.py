"""Scores predicted spans against labels, as the benchmarks define it. Figures are in percent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from extractors.errors import InputError
from grounding.evaluation.labels import Label
from grounding.evaluation.predictions import Prediction, matches_of, pair_with, ranked_of
from grounding.spans import iou

RANKS = (1, 5)
THRESHOLDS = (0.1, 0.3, 0.5, 0.7)
AP_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AP_WINDOWS = 10
HIT, SURE = 0.5, 0.7
"""The IoU from which an answer is right, and the confidence from which it is sure."""
ROUNDING = 1e-9
"""An IoU of exactly 0.7 is a hit, even where floating point makes it 0.69999..."""
RECALLS = {f"R{rank}@{threshold}": (rank, threshold) for rank in RANKS for threshold in THRESHOLDS}
MEASURES = (
    *RECALLS,
    "mIoU",
    "mAP",
    "set IoU",
    "found present",
    "found absent",
    "found absent_near",
    "sure and wrong",
)
RESAMPLES = 1000
FEWEST_VIDEOS = 5
"""Drawing from fewer says nothing: one video gives an interval of no width."""

Measures = Mapping[str, float]
"""One query's share, from 0 to 1, of each measure that it counts towards."""


def score(predictions: Sequence[Prediction], labels: Sequence[Label]) -> dict[str, Any]:
    """Every measure, with its 95% interval; and the same "by_type". An unanswered query is a miss."""
    labels = [label for label in labels if label.labelled]
    if not labels:
        raise InputError("No label gives its windows, so there is nothing to score against.")
    pairs = list(zip(pair_with(predictions, labels), labels, strict=True))
    measures, over = [measure(*pair) for pair in pairs], drawn_over(labels)
    result = summarize(measures, labels, over)
    result["drawn_over"] = over
    result["unanswered"] = sum(is_unanswered(*pair) for pair in pairs)
    result["by_type"] = {}
    for kind in sorted({label.type for label in labels if label.type}):
        chosen = [index for index, label in enumerate(labels) if label.type == kind]
        result["by_type"][kind] = summarize([measures[i] for i in chosen], [labels[i] for i in chosen], over)
    return result


def is_unanswered(prediction: Prediction, label: Label) -> bool:
    """For an absent query, a prediction with no window is an answer, and the right one."""
    return not len(ranked_of(prediction)) if label.windows else not prediction


def top_ious(predictions: Sequence[Prediction], labels: Sequence[Label]) -> np.ndarray:
    """For each label, from 0 to 1, the IoU of the first prediction with the right window nearest to it."""
    pairs = zip(ranked_windows(predictions, labels), labels, strict=True)
    return np.array([overlaps(windows[:1], label).max(initial=0) for windows, label in pairs])


def ranked_windows(predictions: Sequence[Prediction], labels: Sequence[Label]) -> list[np.ndarray]:
    """For each label, the (n, 3) windows of the prediction with its qid."""
    return [ranked_of(prediction) for prediction in pair_with(predictions, labels)]


def overlaps(windows: np.ndarray, label: Label) -> np.ndarray:
    """(predicted, right) IoUs."""
    return iou(windows[:, None, :2], np.reshape(label.windows, (1, len(label.windows), 2)))


def measure(prediction: Prediction, label: Label) -> Measures:
    ranked, matches = ranked_of(prediction), matches_of(prediction)
    ious, found = overlaps(ranked, label), len(matches) > 0
    first = float(ious[:1].max(initial=0))
    values = {}
    if label.windows:
        for name, (rank, threshold) in RECALLS.items():
            values[name] = float(ious[:rank].max(initial=0) >= threshold - ROUNDING)
        by_score = ious[np.argsort(-ranked[:AP_WINDOWS, 2], kind="stable")]
        values["mIoU"] = first
        values["mAP"] = float(np.mean([average_precision(by_score, least) for least in AP_THRESHOLDS]))
        values["set IoU"] = set_iou(matches[:, :2], np.array(label.windows))
        values["found present"] = float(found)
    elif prediction:  # Leaving a query out earns no credit for not finding it.
        values["found absent_near" if label.type == "absent_near" else "found absent"] = float(found)
    if found and len(ranked) and ranked[0, 2] >= SURE:
        values["sure and wrong"] = float(first < HIT - ROUNDING)
    return values


def set_iou(first: np.ndarray, second: np.ndarray) -> float:
    """The time that two sets of (n, 2) spans share, over the time that either covers. Spans may overlap."""
    edges = np.unique(np.concatenate([first, second]))
    a, b = (
        ((spans[:, :1] <= edges[:-1]) & (edges[1:] <= spans[:, 1:])).any(axis=0) for spans in (first, second)
    )
    seconds = np.diff(edges)
    return float(seconds[a & b].sum() / seconds[a | b].sum())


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


def drawn_over(labels: Sequence[Label]) -> str:
    """What a set's intervals resample: "videos" or "queries"."""
    return "videos" if len({label.vid for label in labels}) >= FEWEST_VIDEOS else "queries"


def drawn_with(label: Label, over: str) -> str:
    """Labels for which this is the same are resampled together."""
    return label.vid if over == "videos" else str(label.qid)


def summarize(measures: Sequence[Measures], labels: Sequence[Label], over: str) -> dict[str, Any]:
    """Each measure is taken over the queries that count towards it, and is None if there are none."""
    means, intervals, counts = dict.fromkeys(MEASURES), dict.fromkeys(MEASURES), {}
    sharing_queries = defaultdict(list)
    for name in MEASURES:
        rows = tuple(row for row, values in enumerate(measures) if name in values)
        counts[name] = len(rows)
        if rows:
            sharing_queries[rows].append(name)
    for rows, names in sharing_queries.items():
        values = 100 * np.array([[measures[row][name] for name in names] for row in rows])
        drawn = [drawn_with(labels[row], over) for row in rows]
        means.update(zip(names, values.mean(axis=0).round(2).tolist(), strict=True))
        intervals.update(zip(names, bootstrap(values, drawn).T.round(2).tolist(), strict=True))
    videos = len({label.vid for label in labels})
    return {"queries": len(labels), "videos": videos, **means, "intervals": intervals, "counts": counts}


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
