"""One open video: its searches and its background work."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from extractors.errors import InputError
from extractors.export.excerpt import Excerpt
from extractors.export.saving import save
from extractors.media.probe import Media
from extractors.media.tracks import TrackChoice
from extractors.runtime.jobs import Job
from extractors.runtime.numpy_threads import one_numpy_thread
from extractors.text.cue import Cue
from extractors.text.subtitles.files import choose_subtitles
from grounding.answer import Answer, Explanation
from grounding.encoders import Encoders
from grounding.excerpts import Found, excerpts_of
from grounding.findings import Findings
from grounding.grounder import Grounder, explanation
from grounding.query import Query, QueryLike
from grounding.search.regions import locate
from grounding.search.word_weights import weigh_words
from grounding.source import Source
from grounding.transcription import Transcription

LOOKING, LISTENING = "Looking through the video", "Transcribing speech"
POLL_SECONDS = 0.4
CACHED_SECONDS = 0.02
"""Long enough to read a transcript that was made before."""
SLOWEST_PREVIEW_SECONDS = 3.0


@dataclass(frozen=True)
class Status:
    task: str
    seen: float
    """The share of the picture that has been indexed."""
    heard: float | None
    """The share of the speech that has been transcribed, where that is being done at all."""
    busy: bool
    error: str | None


class Video:
    """Made by `Finder.open`. Safe to use from several threads."""

    def __init__(
        self,
        source: Source,
        encoders: Encoders,
        grounder: Callable[[str | Path | None], Grounder],
        *,
        speech: bool,
        check: bool,
    ) -> None:
        """`grounder` gives a model by its name, or with None the default."""
        self._source, self._encoders, self._grounder, self._speech = source, encoders, grounder, speech
        self._check = check
        self._changing = threading.Lock()
        self._closed = False
        self._transcription = self._new_transcription()

    @property
    def source(self) -> Source:
        """What a grounder searches. Not part of the public API."""
        return self._source

    @property
    def closed(self) -> bool:
        return self._closed

    @property
    def duration(self) -> float:
        return self._source.duration

    @property
    def media(self) -> Media | None:
        return self._source.media

    @property
    def cues(self) -> list[Cue]:
        """The subtitles, or the transcript once it is ready."""
        return self._source.cues

    def find(self, query: QueryLike, *, top: int = 5, model: str | Path | None = None) -> Answer:
        """Up to `top` moments for a sentence, or for a picture (a Path, an RGB array or a PIL image)."""
        *_, answer = self._search(Query.parse(query), top, self._grounder(model), previews=False)
        return answer

    def stream(self, query: QueryLike, *, top: int = 5, model: str | Path | None = None) -> Iterator[Answer]:
        """Better and better answers. The last is what `find` returns, unless the work is cancelled."""
        with suppress(CancelledError):
            yield from self._search(Query.parse(query), top, self._grounder(model), previews=True)

    def explain(self, query: QueryLike, *, model: str | Path | None = None) -> Explanation:
        """The answer with the network's own maps and curves, and the weight of each word."""
        parsed, grounder = Query.parse(query), self._grounder(model)
        answer, source = self.find(query, model=model), self._source
        workings = grounder.workings(source, replace(parsed, second_look=self._check))
        return replace(explanation(answer, workings), words=weigh_words(grounder, source, parsed, answer))

    def locate(self, query: QueryLike, seconds: float) -> np.ndarray:
        """A square grid from 0 to 1: which part of the frame shown at that time matches the query."""
        if not (self.media and self.media.has_video):
            raise InputError(f"{self._source.name} has no picture to look in.")
        return locate(self._encoders.pictures, self.media, Query.parse(query), seconds)

    def clip(
        self, start: float, end: float, out: str | Path, *, padding: float = 0.0, overwrite: bool = False
    ) -> Path:
        """Cuts a segment, exact to the frame, in the format that the name of `out` asks for."""
        return self.export(Excerpt(start, end), out, padding=padding, overwrite=overwrite)

    def export(self, found: Found, out: str | Path, *, padding: float = 0.0, overwrite: bool = False) -> Path:
        """Writes answers or moments as one reel, a list or a timeline, as the name of `out` asks."""
        if not self.media:
            raise InputError(f"{self._source.name} was opened without its video, so nothing can be exported.")
        saving = partial(save, progress=self._encoders.progress, cancelled=self._source.cancelled)
        return saving(self.media, excerpts_of(found), out, padding=padding, overwrite=overwrite)

    def set_subtitles(
        self, path: str | Path | None = None, *, track: TrackChoice | None = None, shift: float = 0.0
    ) -> None:
        """Searches this file or track from now on, or with neither the usual one; `shift` seconds later."""
        cues = choose_subtitles(self.media, path, track, shift)
        with self._changing:
            self._source = replace(self._source, cues=cues, memo={})
            transcription, self._transcription = self._transcription, self._new_transcription()
        if transcription:
            transcription.cancel()
        self._read_ahead()

    def index(self) -> None:
        """Starts or resumes the background work that makes later searches quick, and returns at once."""
        if self._source.pictures:
            self._source.pictures.start()
        if (transcription := self._transcription) and not self._closed:
            transcription.start()
        self._read_ahead()

    def status(self) -> Status:
        pictures, transcription = self._source.pictures, self._transcription
        job = transcription.job if transcription else None
        looking, listening = bool(pictures and pictures.busy), bool(job and job.active)
        error = (pictures and pictures.error) or (job and job.error)
        heard = 1.0 if transcription and transcription.finished else job.fraction if job else 0.0
        return Status(
            task=LOOKING if looking else LISTENING if listening else "",
            seen=pictures.seen() if pictures else 1.0,
            heard=heard if transcription else None,
            busy=looking or listening,
            error=str(error) if error else None,
        )

    def cancel(self) -> None:
        """Stops the background work and the searches under way. What they finished is kept."""
        with self._changing:
            self._source.cancelled.set()
            self._source = replace(self._source, cancelled=threading.Event())
        for work in (self._source.pictures, self._transcription):
            if work:
                work.cancel()

    def close(self) -> None:
        self._closed = True
        self.cancel()
        if self._source.pictures:
            self._source.pictures.close()

    def __enter__(self) -> Video:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _new_transcription(self) -> Transcription | None:
        wanted = self._speech and not self.cues
        media = self.media
        return (
            Transcription(media, self._encoders, self._hear) if wanted and media and media.has_audio else None
        )

    def _read_ahead(self) -> None:
        """If it fails, a search meets the same error, and reports it."""
        source = self._source
        if source.cues and not self._closed:
            Job(lambda job: self._grounder(None).read_ahead(source), daemon=False)

    def _hear(self, cues: list[Cue]) -> None:
        with self._changing:
            if self._transcription:
                self._source = replace(self._source, cues=cues, memo={})

    def _search(self, query: Query, top: int, grounder: Grounder, *, previews: bool) -> Iterator[Answer]:
        if top < 1:
            raise InputError(f"Cannot return {top} moments: ask for 1 or more.")
        if self._closed:
            raise InputError(f"{self._source.name} has been closed: open it again.")
        transcription = self._transcription if grounder.listens and query.picture is None else None
        if transcription:
            cancelled = self._source.cancelled
            job = transcription.start()
            job.wait(CACHED_SECONDS)
            if previews and not transcription.finished and self._source.pictures:
                unheard = yield from self._ground(query, top, grounder, previews)
                yield self._answer(unheard, query, top, final=False)
            self._wait_for_speech(job, cancelled)
        if transcription and not (self._source.pictures or self.cues):
            yield self._answer(Findings(self.duration, [], 0.0, "no speech"), query, top)
            return
        checked = replace(query, second_look=self._check)
        findings = yield from self._ground(query if previews else checked, top, grounder, previews)
        if self._check and findings.check == "pending":
            yield replace(findings.answer(query.text, top), final=False)
            findings = yield from self._ground(checked, top, grounder, previews=False)
        yield self._answer(findings, query, top)

    def _answer(self, findings: Findings, query: Query, top: int, *, final: bool = True) -> Answer:
        """An early answer is not being checked yet, whatever it will need."""
        check = findings.check if self._check and final else "off"
        return replace(findings.answer(query.text, top), final=final, check=check)

    def _ground(
        self, query: Query, top: int, grounder: Grounder, previews: bool
    ) -> Generator[Answer, None, Findings]:
        source, report = self._source, self._encoders.progress
        ground = one_numpy_thread()(grounder.search)
        search: Job[Findings] = Job(lambda job: ground(source, query), daemon=False)
        pause = POLL_SECONDS
        try:
            while not search.wait(pause):
                if previews:
                    pause = min(1.5 * pause, SLOWEST_PREVIEW_SECONDS)
                    if preview := grounder.preview(source, query):
                        yield self._answer(preview, query, top, final=False)
                elif source.pictures and source.pictures.seen():
                    report(LOOKING, min(source.pictures.seen(), 0.99))
        finally:
            report(LOOKING, 1.0)
        return search.result()

    def _wait_for_speech(self, job: Job[None], cancelled: threading.Event) -> None:
        report = self._encoders.progress
        while job.active:
            report(LISTENING, min(job.fraction, 0.99))
            job.wait(POLL_SECONDS)
        report(LISTENING, 1.0)
        if cancelled.is_set():
            raise CancelledError
        if job.error:
            raise job.error
