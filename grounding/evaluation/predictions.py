"""A system's answers to labelled queries, and files of them in QVHighlights' format."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from extractors.errors import InputError
from extractors.files import write_atomically
from grounding.answer import Answer
from grounding.evaluation.label_formats import json_records, read_text
from grounding.evaluation.labels import Label

Prediction = Mapping[str, Any]
"""{"qid", "vid", "query", "found", "pred_relevant_windows", "matches"}, of which the last two are lists of
[start, end, score], best first. Empty for a query that was not answered."""

NEAR_BEST = 0.4
"""Where a prediction does not list its matches, they are the windows with this share of the best score."""


def prediction_of(answer: Answer, label: Label) -> Prediction:
    return {
        "qid": label.qid,
        "vid": label.vid,
        "query": label.query,
        "found": answer.found,
        "pred_relevant_windows": [[m.start, m.end, m.confidence] for m in answer.moments],
        "matches": [[m.start, m.end, m.confidence] for m in answer.matches],
    }


def ranked_of(prediction: Prediction) -> np.ndarray:
    """(n, 3): every window, guesses included."""
    return np.array(prediction.get("pred_relevant_windows", []), float).reshape(-1, 3)


def matches_of(prediction: Prediction) -> np.ndarray:
    """(n, 3): the windows that are taken to be real. There are none exactly if the query was not found."""
    if prediction.get("matches") is not None:
        return np.array(prediction["matches"], float).reshape(-1, 3)
    ranked = ranked_of(prediction)
    if prediction.get("found") is False or not len(ranked):
        return ranked[:0]
    best = ranked[0, 2]
    return ranked[ranked[:, 2] >= NEAR_BEST * best] if best > 0 else ranked[:1]


def pair_with(predictions: Sequence[Prediction], labels: Sequence[Label]) -> list[Prediction]:
    """For each label, the prediction with its qid."""
    by_qid = {str(prediction["qid"]): prediction for prediction in predictions}
    paired = [by_qid.get(str(label.qid), {}) for label in labels]
    if not any(paired):
        raise InputError("No prediction has the qid of any label; check that the two files belong together.")
    for prediction, label in zip(paired, labels, strict=True):
        if str(prediction.get("vid", label.vid)) != label.vid:
            raise InputError(
                f"Query {label.qid} is about {prediction['vid']} in the predictions and {label.vid} in the "
                "labels; check that the two files belong together."
            )
    return paired


def read_predictions(path: Path | str) -> list[Prediction]:
    """Windows keep their order. One without a score ranks by that order in mAP too."""
    path = Path(path)
    predictions: dict[str, Prediction] = {}
    for place, record in json_records(read_text(path), path):
        try:
            qid = str(record["qid"])
            record["pred_relevant_windows"] = [_window(*window) for window in record["pred_relevant_windows"]]
            if record.get("matches") is not None:
                record["matches"] = [_window(*window) for window in record["matches"]]
        except (KeyError, TypeError, ValueError, OverflowError):
            raise InputError(
                f"{path.name} has no prediction at {place}; each needs a qid and pred_relevant_windows, "
                "which like any matches is a list of [start, end, score]."
            ) from None
        if predictions.setdefault(qid, record) != record:
            raise InputError(f"{path.name} answers the qid {qid} twice ({place}); keep one answer.")
    return list(predictions.values())


def write_predictions(path: Path | str, predictions: Sequence[Prediction]) -> None:
    write_atomically(path, "".join(json.dumps(prediction) + "\n" for prediction in predictions).encode())


def _window(start: Any, end: Any, score: Any = 0) -> list[float]:
    window = [float(start), float(end), float(score)]
    if not all(map(math.isfinite, window)):
        raise ValueError(window)
    return window
