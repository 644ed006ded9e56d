"""A recipe's labelled videos, split for training and validation."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from extractors.errors import InputError
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.labels import Label, Report, UnusableError, by_video, read_labels, repair_windows

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class LabelledVideos(Corpus):
    labels: Path
    validation: Path | None = None
    """Labels to choose the best epoch by. Without them, some of the videos are held out."""
    held_out: float = 0.2
    """That share."""

    def split(self, *, absent: bool = False) -> tuple[list[Label], list[Label]]:
        """The same for every seed, so that runs can be compared. `absent` keeps labels with no window."""
        train = answered_labels(self.labels, absent=absent)
        validation = answered_labels(self.validation, absent=absent) if self.validation else []
        self.check(label.vid for label in train + validation)
        if self.validation:
            return train, validation
        videos = by_video(train)
        groups = list(videos.values()) if len(videos) > 1 else [[label] for label in train]
        if len(groups) < 2:
            raise InputError(f"{self.labels.name} has one label; training needs two at the very least.")
        random.Random(0).shuffle(groups)
        count = min(max(round(self.held_out * len(groups)), 1), len(groups) - 1)
        return [x for group in groups[count:] for x in group], [x for group in groups[:count] for x in group]


def answered_labels(path: Path, *, absent: bool = False) -> list[Label]:
    """Those with a window, or with `absent` all. Says what was repaired or dropped."""
    labels, report = read_labels(path)
    for label in labels:
        if not (label.windows or absent):
            report.dropped["no span"].append(f"qid {label.qid}")
    warn(report)
    if not any(label.windows for label in labels):
        raise InputError(f"No label in {path.name} has a start and an end, so it cannot be learned from.")
    return [label for label in labels if label.windows or absent]


def within(labels: Sequence[Label], duration: float, report: Report) -> list[Label]:
    """One video's labels, repaired again now that its true duration is known."""
    kept = []
    for label in labels:
        place = f"{label.vid} qid {label.qid}"
        try:
            windows = repair_windows(label.windows, duration, place, report)
            kept.append(replace(label, duration=duration, windows=windows))
        except UnusableError as fault:
            report.dropped[str(fault)].append(place)
    return kept


def warn(report: Report) -> None:
    for line in report.lines():
        logger.warning(line)
