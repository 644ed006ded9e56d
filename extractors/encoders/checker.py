"""A second look: asks a vision-language model whether a picture shows what a query says."""

import hashlib
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from extractors.cache import Cache, digest
from extractors.encoders.smolvlm.model import SmolVlm
from extractors.encoders.smolvlm.release import MODEL, RECIPE, SIDE, TITLE
from extractors.encoders.towers import Precision, choose_precision
from extractors.errors import ModelError
from extractors.progress import Progress, silent

QUESTION = 'Does this picture show "{}"? Answer yes or no.'
LONGEST_QUERY_CHARACTERS = 300
"""The time of a look grows with the query's length."""
SCORES = digest("scores")
"""They are tiny, and share one entry of the cache, which otherwise has one for each video."""
RETRY_SECONDS = 600
"""After a failure, calls fail at once for this long, so that not every search waits for a dead network."""


class Checker:
    """Loads on first use, and is safe to share between threads. `device` is one that `choose_device` gave."""

    side = SIDE

    def __init__(
        self, device: str = "cpu", progress: Progress = silent, *, precision: Precision | None = None
    ) -> None:
        self.device, self.progress = device, progress
        self.precision = choose_precision(TITLE, device, precision)
        self._model: SmolVlm | None = None
        self._failure, self._retry_at = "", -math.inf
        self._lock = threading.Lock()

    @cached_property
    def settings(self) -> dict[str, str | int]:
        """What a cache key must hold for this model's scores."""
        return {"weights": MODEL.identity(), "precision": self.precision, "recipe": RECIPE, "ask": QUESTION}

    def load(self) -> None:
        """Downloads, prepares and warms up now, where the first look would otherwise."""
        with self._running() as model:
            model.answer(np.zeros((1, SIDE, SIDE, 3), np.uint8), QUESTION)

    def score(self, frames: np.ndarray, query: str) -> float:
        """The logit of yes less that of no, for (n, side, side, 3) RGB uint8 frames of one moment.

        A score that is in the cache needs no model. Raises ModelError if the model cannot be had.
        """
        if frames.shape[1:] != (SIDE, SIDE, 3) or frames.dtype != np.uint8 or not len(frames):
            raise ValueError(f"Frames are (n, {SIDE}, {SIDE}, 3) uint8, not {frames.shape} {frames.dtype}.")
        text = " ".join(query.encode(errors="replace").decode().split())[:LONGEST_QUERY_CHARACTERS]
        look = digest([hashlib.sha256(frames.tobytes()).hexdigest(), text])
        cache, key = Cache(), (SCORES, self.settings, look)
        if stored := cache.load(*key):
            return float(stored["score"])
        with self._running() as model:
            score = model.answer(frames, QUESTION.format(text))
            if not math.isfinite(score):
                raise FloatingPointError(f"the score is {score}")
        cache.save(*key, {"score": score})
        return score

    @contextmanager
    def _running(self) -> Iterator[SmolVlm]:
        with self._lock:
            if time.monotonic() < self._retry_at:
                raise ModelError(self._failure)
            with self._remembering_failure():
                self._model = self._model or SmolVlm(self.device, self.precision, self.progress)
        with self._remembering_failure():
            yield self._model

    @contextmanager
    def _remembering_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Damaged files and a full GPU fail in many ways.
            self._failure = (
                str(error)
                if isinstance(error, ModelError)
                else f"{TITLE} could not run on {self.device}; try another device, or download it again."
            )
            self._retry_at = time.monotonic() + RETRY_SECONDS
            raise ModelError(self._failure) from error
