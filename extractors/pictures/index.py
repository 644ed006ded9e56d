"""A video's pictures and their embeddings, made when a search asks and in the background meanwhile."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import partial
from itertools import count, islice

import numpy as np

from extractors.cache import fingerprint
from extractors.encoders.picture import PictureEncoder
from extractors.errors import InputError
from extractors.media.frames import load_timeline, read_frames
from extractors.media.probe import Media, damaged
from extractors.media.timeline import Timeline
from extractors.pictures.chunk import VERSION, Chunk, Store, holding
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
        self._kind = "whole" if whole or not encoder.regions else "rough"
        self._timeline: Timeline | None = None
        self._chunks: list[Chunk] = []
        self._embedded: set[int] = set()
        """The chunks for which `look` has all that it needs."""
        self._sequence = Sequence()
        self._outline: dict[float, np.ndarray] = {}
        self._pictures: Pictures | None = None
        self._job: Job[None] | None = None
        self._loading, self._starting = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        self._looks: set[object] = set()

    @property
    def timeline(self) -> Timeline:
        self._timeline = self._timeline or load_timeline(self.media)
        return self._timeline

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
        return 1.0 if self._pictures else min(len(self._embedded) / max(len(self._chunks), 1), 0.99)

    def look(self, cancelled: threading.Event | None = None) -> Pictures:
        """Does what is missing, ahead of all background work. Raises CancelledError if stopped."""
        self._looks.add(look := object())
        try:
            return self._pictures or self._build(partial(self._run_now, cancelled))
        finally:
            self._looks.remove(look)

    def look_closely(self, rows: np.ndarray, cancelled: threading.Event | None = None) -> np.ndarray:
        """(len(rows), width): the whole embeddings of some of the pictures that `look` gave."""
        chosen = [self._sequence.rows[row] for row in rows]
        self._run_now(cancelled, self._embedding_whole(chosen))
        return self._embeddings(chosen, "whole")

    def so_far(self) -> Pictures | None:
        """What is at hand, for an early answer: the start in full, and an outline of the rest."""
        done = next(index for index in count() if index not in self._embedded)
        if not done and not self._outline:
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
            """A look at this video needs the very same work, so giving way would only waste it."""
            task(lambda: self._check(None) if self._looks else give_way())

        if not self._pictures:
            self._build(lambda tasks: job.run_when_idle(partial(shared, task) for task in tasks))
        job.run_when_idle(self._embedding_whole(self._sequence.rows))

    def _build(self, run: Callable[[list[Task]], None]) -> Pictures:
        """A search and the background may both be here at once: a task that has been done costs nothing."""
        try:
            for stage in self._stages():
                run(stage)
        finally:
            for chunk in self._chunks:
                chunk.release()
        if not (rows := self._sequence.rows):
            raise damaged(self.media.path)
        self._pictures = self._as_pictures(rows, self._embeddings(rows, self._kind))
        return self._pictures

    def _stages(self) -> Iterator[list[Task]]:
        """Some chunks are scanned while those before them are embedded."""
        yield [self._load]
        chunks, originals = self._chunks, self._sequence.originals
        finished, joined = self._store.load("finished"), len(originals) == len(chunks)
        if len(chunks) >= OUTLINED_FROM_CHUNKS and not finished:
            starts = [chunk.stretch.start for chunk in chunks]
            batches = range(0, len(starts), OUTLINE_BATCH)
            yield [partial(self._sketch, starts[first : first + OUTLINE_BATCH]) for first in batches]
        embedding: list[Task] = []
        for first in range(0, len(chunks), 2 * LANES):
            wave = range(len(chunks))[first : first + 2 * LANES]
            yield [*(chunks[index].scan for index in wave if index >= len(originals)), *embedding]
            yield [partial(self._join, wave)]
            embedding = [partial(self._embed, index) for index in wave]
        yield embedding
        if not joined:
            self._store.save("sequence", self._sequence.to_arrays())
        if not finished:
            self._store.save("finished", {"chunks": np.array(len(chunks))})

    def _load(self, check: Check) -> None:
        with holding(self._loading, check):
            if not self._chunks:
                media, encoder = self.media, self.encoder
                media.check_unchanged()
                settings = encoder.settings | {"pictures": VERSION, "stream": media.video_stream}
                self._store = store = Store(fingerprint(media.path), settings)
                self._timeline = timeline = load_timeline(media, store.content)
                chunks = [Chunk(media, one, encoder, store) for one in stretches(media, timeline)]
                if stored := store.load("sequence"):  # Spares reading the scans, which are far larger.
                    self._sequence = Sequence.from_arrays(stored, len(chunks))
                self._chunks = chunks

    def _join(self, wave: range, check: Check) -> None:
        with holding(self._loading, check):
            while (index := len(self._sequence.originals)) < wave.stop:
                with closing(self._chunks[index].pages(check)) as pages:
                    for page in islice(pages, self._sequence.pages, None):
                        self._sequence.add(page)

    def _embed(self, index: int, check: Check) -> None:
        self._chunks[index].embed(self._kind, self._sequence.originals[index], check)
        self._embedded.add(index)

    def _sketch(self, times: list[float], check: Check) -> None:
        """One picture of each chunk, so that early answers already span a long video."""
        if times[0] not in self._outline:
            check()
            with suppress(InputError):  # The scans say whether the file can be searched.
                pictures = read_frames(self.media, times, (self.encoder.side,) * 2, self.timeline)
                self._outline.update(zip(times, embed_roughly(self.encoder, pictures), strict=True))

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
        def run(task: Task) -> None:
            self._check(cancelled)
            task(partial(self._check, cancelled))

        run_now(self, [partial(run, task) for task in tasks])

    def _check(self, cancelled: threading.Event | None) -> None:
        if self._closed.is_set() or SCHEDULER.closed or (cancelled and cancelled.is_set()):
            raise CancelledError
