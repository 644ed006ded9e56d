"""Lets visitors see a model being downloaded or prepared."""

import time
from typing import Any

from extractors.progress import Progress, silent

STALE_SECONDS = 30


class Preparation:
    """A `Progress` for the finder that keeps the latest report about the models, which all visitors share."""

    def __init__(self, also: Progress = silent) -> None:
        self._also = also
        self._report = ("", 1.0, 0.0)

    def __call__(self, task: str, fraction: float) -> None:
        if task.startswith(("Downloading", "Preparing")):  # The rest is about one visitor's video.
            self._report = (task, fraction, time.monotonic())
            self._also(task, fraction)

    @property
    def latest(self) -> dict[str, Any] | None:
        """None once the work is finished, or has gone quiet as failed work does."""
        task, fraction, reported = self._report
        under_way = fraction < 1 and time.monotonic() - reported < STALE_SECONDS
        return {"task": task, "fraction": fraction} if under_way else None
