"""A video's pictures and their embeddings, made when a search asks and in the background meanwhile."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import partial

import numpy as np

from extractors.cache import fingerprint
from extractors.encoders.picture import PictureEncoder
from extractors.media.frames import load_timeline, read_frames
from extractors.media.probe import Media, damaged
from extractors.pictures.chunk import VERSION, Chunk, Store
from extractors.pictures.mosaics import embed_roughly
from extractors.pictures.pictures import Pictures
from extractors.pictures.scanning import stretches
from extractors.pictures.sequence import Row, Sequence
from extractors.runtime.jobs import Job, run_now
from extractors.runtime.scheduler import LANES, SCHEDULER, Check, Task

WHOLE_SECONDS = 40
"""Every picture of a video this short is embedded whole, since mosaics would save little."""
OUTLINED_FROM_CHUNKS = 16
OUTLINE_BATCH = 16


class PictureIndex:
    """Safe across threads. What it gives never depends on what was asked before.

    `whole` says whether `look` embeds every picture whole or in mosaics. By default the length decides.
    """

    def __init__(self, media: Media, encoder: PictureEncoder, *, whole: bool | None = None) -> None:
        self.media, self.encoder = media, encoder
        whole = media.duration <= WHOLE_SECONDS if whole is None else whole
        self._kind = "whole" if whole else "rough"
        self._chunks: list[Chunk] = []
        self._sequence = Sequence()
        self._outline: dict[float, np.ndarray] = {}
        self._pictures: Pictures | None = None
        self._job: Job[None] | None = None
        self._loading, self._starting = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        self._searches: set[object] = set()

    @property
    def busy(self) -> bool:
        """Whether background work is under way."""
        return bool(self._job and not self._job.ended)

    @property
    def error(self) -> BaseException | None:
        """What stopped the background work, if anything did."""
        return self._job.error if self._job else None

    def seen(self) -> float:
        """The share of the video that `look` has at hand."""
        return 1.0 if self._pictures else min(self._chunks_done() / max(len(self._chunks), 1), 0.99)

    def look(self, cancelled: threading.Event | None = None) -> Pictures:
        """Does what is missing, ahead of all background work. Raises CancelledError if stopped."""
        return self._pictures or self._build(partial(self._run_now, cancelled))

    def look_closely(self, rows: np.ndarray, cancelled: threading.Event | None = None) -> np.ndarray:
        """(len(rows), width): the whole embeddings of some of the pictures that `look` gave."""
        chosen = [self._sequence.rows[row] for row in rows]
        self._run_now(cancelled, self._embedding_whole(chosen))
        return self._embeddings(chosen, "whole")

    def so_far(self) -> Pictures | None:
        """What is at hand, for an early answer: the start in full, and an outline of the rest."""
        if not (done := self._chunks_done()) and not self._outline:
            return None
        reached = self._chunks[done].stretch.start if done < len(self._chunks) else np.inf
        rows = [row for row in self._sequence.rows[:] if row.start < reached] if done else []
        later = {time: one for time, one in sorted(self._outline.copy().items()) if time >= reached}
        embeddings = np.vstack([self._embeddings(rows, self._kind), *later.values()])
        rows += [Row(max(time, 0), max(time, 0), True, -1, -1) for time in later]
        return self._as_pictures(rows, embeddings) if rows else None

    def start(self) -> None:
        """Starts or resumes the background work, and returns at once."""
        with self._starting:
            if not self._closed.is_set() and not (self._job and self._job.active):
                self._job = Job(self._index)

    def cancel(self) -> None:
        """Stops the background work. What it has finished is kept."""
        if self._job:
            self._job.cancel()

    def close(self) -> None:
        """Stops searches too."""
        with self._starting:
            self._closed.set()
            self.cancel()

    def wait(self) -> None:
        """Blocks until the background work has finished or stopped."""
        if self._job:
            self._job.wait()

    def _index(self, job: Job[None]) -> None:
        def shared(task: Task, give_way: Check) -> None:
            """A search of this video needs the very same work, so giving way would only waste it."""
            task(lambda: self._check(None) if self._searches else give_way())

        self._build(lambda tasks: job.run_when_idle(partial(shared, task) for task in tasks))
        job.run_when_idle(self._embedding_whole(self._sequence.rows))

    def _build(self, run: Callable[[list[Task]], None]) -> Pictures:
        """A search and the background may both be here at once: a task that has been done costs nothing."""
        for stage in self._stages():
            run(stage)
        if not (rows := self._sequence.rows):
            raise damaged(self.media.path)
        self._pictures = self._as_pictures(rows, self._embeddings(rows, self._kind))
        return self._pictures

    def _stages(self) -> Iterator[list[Task]]:
        """Some chunks are scanned while those before them are embedded."""
        yield [self._load]
        chunks, originals = self._chunks, self._sequence.originals
        if len(chunks) >= OUTLINED_FROM_CHUNKS and not self._store.load("finished"):
            starts = [chunk.stretch.start for chunk in chunks]
            batches = range(0, len(starts), OUTLINE_BATCH)
            yield [partial(self._sketch, starts[first : first + OUTLINE_BATCH]) for first in batches]
        embedding: list[Task] = []
        for first in range(0, len(chunks), 2 * LANES):
            wave = range(len(chunks))[first : first + 2 * LANES]
            yield [*(chunks[index].scan for index in wave if index >= len(originals)), *embedding]
            yield [partial(self._join, wave)]
            embedding = [partial(chunks[index].embed, self._kind, originals[index]) for index in wave]
        yield embedding
        self._store.save("finished", {"chunks": np.array(len(chunks))})

    def _load(self, check: Check) -> None:
        with self._loading:
            if not self._chunks:
                media, encoder = self.media, self.encoder
                media.check_unchanged()
                settings = encoder.settings | {"pictures": VERSION, "stream": media.video_stream}
                self._store = store = Store(fingerprint(media.path), settings)
                timeline = load_timeline(media, store.content)
                self._chunks = [Chunk(media, one, encoder, store) for one in stretches(media, timeline)]

    def _join(self, wave: range, check: Check) -> None:
        with self._loading:
            while (index := len(self._sequence.originals)) < wave.stop:
                self._sequence.add(self._chunks[index].scan(check))

    def _sketch(self, times: list[float], check: Check) -> None:
        """One picture of each chunk, so that early answers already span a long video."""
        if times[0] not in self._outline:
            check()
            pictures = read_frames(self.media, times, (self.encoder.side, self.encoder.side))
            self._outline.update(zip(times, embed_roughly(self.encoder, pictures), strict=True))

    def _chunks_done(self) -> int:
        for index, numbers in enumerate(originals := self._sequence.originals[:]):
            if numbers and numbers[-1] not in self._chunks[index].known[self._kind]:
                return index
        return len(originals)

    def _embedding_whole(self, rows: list[Row]) -> list[Task]:
        wanted: dict[int, set[int]] = {}
        for row in rows:
            if row.number not in self._chunks[row.chunk].known["whole"]:
                wanted.setdefault(row.chunk, set()).add(row.number)
        return [partial(self._chunks[chunk].embed, "whole", sorted(some)) for chunk, some in wanted.items()]

    def _embeddings(self, rows: list[Row], kind: str) -> np.ndarray:
        found = [self._chunks[row.chunk].known[kind][row.number] for row in rows]
        return np.array(found, np.float32).reshape(len(rows), self.encoder.width)

    def _as_pictures(self, rows: list[Row], embeddings: np.ndarray) -> Pictures:
        starts, times, cuts, *_ = map(np.array, zip(*rows, strict=True))
        borders = np.r_[0, starts[1:], self.media.duration]
        return Pictures(borders, times.clip(0), cuts, embeddings, self._kind == "whole")

    def _run_now(self, cancelled: threading.Event | None, tasks: list[Task]) -> None:
        self._searches.add(search := object())
        try:
            run_now(self, [partial(task, partial(self._check, cancelled)) for task in tasks])
        finally:
            self._searches.remove(search)

    def _check(self, cancelled: threading.Event | None) -> None:
        if self._closed.is_set() or SCHEDULER.closed or (cancelled and cancelled.is_set()):
            raise CancelledError
