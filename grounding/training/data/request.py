"""What the training loop learns from, and the table of where that can come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import numpy as np

from extractors.progress import Progress, silent
from grounding.checkpoint import Checkpoint
from grounding.example import Example
from grounding.models.network import Network
from grounding.settings import choose
from grounding.spans import best_spans

DATA_KINDS = {
    "spoken": "grounding.training.data.said.shipped:training_data",
    "spoken-labels": "grounding.training.data.said.own_labels:training_data",
    "clips": "grounding.training.data.seen.shipped:training_data",
    "open-labels": "grounding.training.data.seen.own_labels:training_data",
    "paper": "grounding.training.data.features:training_data",
    "paper-labels": "grounding.training.data.features:training_data",
}
"""A recipe's `data.kind` -> a function from a DataRequest to TrainingData, imported when it is asked for."""


@dataclass(frozen=True)
class DataRequest:
    settings: dict[str, Any]
    """The recipe's data section without its `kind`, for `read_settings`."""
    grid: int | None
    """The number of steps that every example must have, if the network needs one."""
    seed: int = 0
    base: Checkpoint | None = None
    """What is being fine-tuned. Its widths and its vocabulary must be kept."""
    device: str = "cpu"
    progress: Progress = silent


@dataclass(frozen=True)
class TrainingData:
    train: Callable[[int], Sequence[Example]]
    """An epoch's examples, in any order. They may be made when indexed, from the seed and the epoch alone."""
    validation: Sequence[Example]
    pipeline: dict[str, Any]
    vocabulary: list[str]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    decode: Callable[[np.ndarray, int], list[tuple[int, int, float]]] = best_spans
    """How the pipeline reads a map of scores, so that validation measures the same."""
    finish: Callable[[Network], dict[str, np.ndarray]] | None = None
    """Called with the kept network after the last epoch, for more arrays, such as a calibration."""

    def widths(self) -> dict[str, int]:
        example = self.validation[0]
        return {
            "visual_width": example.visual.shape[1],
            "subtitle_width": 0 if example.subtitles is None else example.subtitles.shape[1],
            "token_width": example.tokens.shape[1],
            "vocabulary_size": max(len(self.vocabulary), 1),
        }


def data_function(kind: Any) -> Callable[[DataRequest], TrainingData]:
    return resolve_name(choose(DATA_KINDS, kind, "data.kind"))
