"""A video as one picture a second, embedded when a search asks and in the background meanwhile."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from extractors.cache import fingerprint
from extractors.encoders.picture import PictureEncoder
from extractors.media.probe import Media
from extractors.media.timeline import Timeline, count_steps
from extractors.pictures.chunks import Chunks
from extractors.pictures.close_ups import CloseUps, Regions
from extractors.runtime.jobs import Job, run_now
from extractors.runtime.scheduler import SCHEDULER, Call, Check

OUTLINED_FROM_CHUNKS = 16


@dataclass(frozen=True)
class Pictures:
    steps: np.ndarray
    """(n,) sorted, without repeats."""
    times: np.ndarray
    """(n,) when the frame that stands for each step appears."""
    embeddings: np.ndarray
    """(n, width) float32, of unit length."""


class PictureIndex:
    """Step i is second [i, i + 1). Its values never depend on what was asked before. Safe across threads.

    `exact` looks at every step, with no short cut in decoding or sharing: the reference for accuracy.
    """

    def __init__(self, media: Media, encoder: PictureEncoder, *, exact: bool = False) -> None:
        self.media, self.encoder, self.exact = media, encoder, exact
        self.steps = count_steps(media.duration)
        self._loaded: Chunks | None = None
        self._loading = threading.Lock()
        self._job: Job[None] | None = None
        self._starting = threading.Lock()
        self._closed = threading.Event()
        self._searches: set[object] = set()

    @property
    def timeline(self) -> Timeline:
        return self._chunks.timeline

    @property
    def glance(self) -> np.ndarray:
        """The sorted steps of a cheap first look, 4 s apart at most, which depend on no query."""
        return self._chunks.glance

    @property
    def first_look(self) -> np.ndarray:
        """The steps that a search starts from: the glance, or all of a very short video."""
        return self._chunks.first_look

    @property
    def busy(self) -> bool:
        """Whether background work is under way."""
        return bool(self._job and not self._job.ended)

    @property
    def error(self) -> BaseException | None:
        """What stopped the background work, if anything did."""
        return self._job.error if self._job else None

    def known(self) -> np.ndarray:
        """For each step, whether `look` has it at hand."""
        return self._chunks.store.known()

    def seen(self) -> float:
        """The fraction of steps that are known. Unlike `known`, it never waits for the file to be read."""
        return float(self._loaded.store.known().mean()) if self._loaded else 0.0

    def look(self, steps: Sequence[int] | np.ndarray, cancelled: threading.Event | None = None) -> Pictures:
        """Computes what is missing, ahead of all background work. Raises CancelledError if stopped."""
        chunks, wanted = self._chunks, np.unique(np.asarray(steps, int))
        if len(wanted) and not 0 <= wanted[0] <= wanted[-1] < self.steps:
            raise IndexError(f"Steps run from 0 to {self.steps - 1}, not from {wanted[0]} to {wanted[-1]}.")
        check = partial(self._check, cancelled)
        needs_glance = chunks.shares_shots and not self.known()[wanted].all()
        for stage in [chunks.glance, wanted] if needs_glance else [wanted]:
            parts = _outline_first(chunks.group(stage[~self.known()[stage]]))
            self._run_now([partial(chunks.compute, part, check) for part in parts])
        times = chunks.timeline.times[chunks.frames[wanted]].clip(0)
        return Pictures(wanted, times, chunks.store.embeddings[wanted].astype(np.float32))

    def look_closer(self, cancelled: threading.Event | None = None) -> Regions | None:
        """The regions of the first look's pictures, if the video is short and all one scene."""
        self.look(self.first_look, cancelled)
        close_ups, check = self._close_ups, partial(self._check, cancelled)
        steps = close_ups.choose_steps()
        missing = np.setdiff1d(steps, list(close_ups.embeddings)).astype(int)
        self._run_now([partial(close_ups.compute, part, check) for part in self._chunks.group(missing)])
        return close_ups.regions(steps) if len(steps) else None

    def sharpest_change(self, start: float, end: float) -> tuple[float, float]:
        """When, in (start, end], a frame differs most from the one before, and by how much, from 0 to 1.

        It costs nothing between the frames of neighbouring steps that were looked at together.
        """
        chunks = self._chunks
        first, last = chunks.timeline.shown_at(np.array([start, end])).clip(*chunks.frames[[0, -1]])
        if last <= first:
            return (start + end) / 2, 0.0
        changes = chunks.store.changes[first + 1 : last + 1]
        if (changes < 0).any():
            low, high = np.searchsorted(chunks.frames, [first + 1, last])
            self._run_now([partial(chunks.measure, np.arange(low, high + 1), self._check)])
        sharpest = int(changes.argmax())
        return float(chunks.timeline.times[first + 1 + sharpest]), float(changes[sharpest])

    def start(self) -> None:
        """Starts or resumes the background work, glance first, and returns at once."""
        with self._starting:
            if not self._closed.is_set() and not (self._job and self._job.active):
                self._job = Job(self._index)

    def cancel(self) -> None:
        """Stops the background work. What it has finished is kept."""
        if self._job:
            self._job.cancel()

    def close(self) -> None:
        """Stops searches too, and frees the decoded pictures that wait on disk."""
        with self._starting:
            self._closed.set()
            self.cancel()
        if self._loaded:
            self._loaded.release()

    def wait(self) -> None:
        """Blocks until the background work has finished or stopped."""
        if self._job:
            self._job.wait()

    @property
    def _chunks(self) -> Chunks:
        with self._loading:
            if not self._loaded:
                self.media.check_unchanged()
                self._loaded = Chunks(
                    self.media, fingerprint(self.media.path), self.encoder, exact=self.exact
                )
            return self._loaded

    @cached_property
    def _close_ups(self) -> CloseUps:
        return CloseUps(self._chunks)

    def _run_now(self, calls: list[Call]) -> None:
        self._searches.add(search := object())
        try:
            run_now(self, calls)
        finally:
            self._searches.remove(search)

    def _index(self, job: Job[None]) -> None:
        job.run_when_idle([lambda check: self._chunks])
        chunks, close_ups = self._chunks, self._close_ups
        first_look = _outline_first(chunks.group(chunks.first_look))
        job.run_when_idle(partial(self._look_first, part) for part in first_look)
        job.run_when_idle(partial(close_ups.compute, part) for part in chunks.group(close_ups.choose_steps()))
        everything = chunks.group(np.arange(self.steps))
        job.run_when_idle(partial(chunks.compute, part, measure=True) for part in everything)
        chunks.release()

    def _look_first(self, steps: np.ndarray, give_way: Check) -> None:
        """A search of this video needs these very steps, so giving way would only waste their decoding."""
        self._chunks.compute(steps, lambda: self._check() if self._searches else give_way())

    def _check(self, cancelled: threading.Event | None = None) -> None:
        if self._closed.is_set() or SCHEDULER.closed or (cancelled and cancelled.is_set()):
            raise CancelledError


def _outline_first(parts: list[np.ndarray]) -> list[np.ndarray]:
    """A long look begins with one step of every chunk, so that early answers already span the video."""
    return [part[:1] for part in parts] + parts if len(parts) >= OUTLINED_FROM_CHUNKS else parts
