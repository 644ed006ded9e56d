"""Files of predictions, in QVHighlights' format."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from extractors.errors import InputError
from extractors.files import write_atomically
from grounding.evaluation.label_formats import json_records, read_text
from grounding.evaluation.metrics import Prediction


def read_predictions(path: Path | str) -> list[Prediction]:
    """Windows keep their order. One without a score ranks by that order in mAP too."""
    path = Path(path)
    predictions: dict[str, Prediction] = {}
    for place, record in json_records(read_text(path), path):
        try:
            qid = str(record["qid"])
            record["pred_relevant_windows"] = [_window(*window) for window in record["pred_relevant_windows"]]
        except (KeyError, TypeError, ValueError, OverflowError):
            raise InputError(
                f"{path.name} has no prediction at {place}; each needs a qid and pred_relevant_windows, "
                "a list of [start, end, score]."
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
