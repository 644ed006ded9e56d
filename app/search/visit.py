"""Each visitor's open video, and the work that goes on for it in the background."""

import threading
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from app.bridge.news import Board
from app.player.data import answer_data, cues_data
from app.search.exports import Exports
from app.server.errors import sentence
from app.server.gate import Gate
from app.server.sharing import SharedFile
from extractors.errors import ModelError, ScrublessError
from extractors.export.playback import playable
from extractors.media.probe import Media
from extractors.runtime.jobs import Job
from extractors.text.cue import Cue
from grounding.answer import Answer
from grounding.video import Video

IDLE_SECONDS = 3600


class Visit:
    def __init__(self, video: Video, *, webm: bool = False) -> None:
        """`webm` is for a browser that lacks H.264."""
        assert video.media
        self.video = video
        self.media: Media = video.media
        self.query: str | Path | None = None
        """The latest sentence or picture searched for, and the model that was asked."""
        self.model: str | None = None
        self.last_used = time.monotonic()
        self.news = Board(self._status)
        self.exports = Exports(self.media, self.news)
        self.webm = webm
        self._ticket = 0
        self._search: Job[None] | None = None
        self._changing = threading.Lock()
        self._cues_sent: list[Cue] = []
        self._playable: list[SharedFile] = []
        self._closed = False
        video.index()
        self.prepare_playback()

    def prepare_playback(self, *, transcode: bool = False) -> None:
        """Shares the file, or a copy that a browser can play, for as long as the visit lasts."""

        def make(folder: Path, job: Job[None]) -> Path:
            return playable(
                self.media, folder, job.report, job.cancelled, transcode=transcode, webm=self.webm
            )

        with self._changing:
            if not self._closed:
                self._playable.append(SharedFile(make, partial(self.news.post, "playback")))

    def search(self, gate: Gate, ticket: int, query: str | Path, model: str) -> None:
        """Posts better and better answers, each with the ticket, until a later ticket replaces it."""
        with self._changing:
            if ticket > self._ticket:
                self._ticket, self.query, self.model = ticket, query, model
                if self._search:
                    self._search.cancel()
                self._search = Job(partial(self._post_answers, gate, ticket, query, model))

    def close(self) -> None:
        with self._changing:
            self._closed = True
        for file in self._playable:
            file.withdraw()
        self.exports.close()
        self.video.close()

    def _status(self) -> dict[str, Any]:
        status = asdict(self.video.status()) | {
            "converted": self._playable[-1].progress,
            "exporting": self.exports.progress,
        }
        # Read second: once the status says that the work is done, the last cues are there.
        if (cues := self.video.cues) != self._cues_sent:
            self._cues_sent = cues
            self.news.post("cues", cues_data(cues))
        return status

    def _post_answers(self, gate: Gate, ticket: int, query: str | Path, model: str, job: Job[None]) -> None:
        outcome: dict[str, Any] = {"ticket": ticket}
        try:
            with gate.place():
                for answer in self.video.stream(query, model=model):
                    outcome = {"ticket": ticket, "answer": self._describe(answer), "over": answer.final}
                    if not self._post_unless_replaced(job, outcome):
                        return
        except Exception as error:
            outcome = outcome | {"error": sentence(error), "over": False}
            early = outcome.get("answer")
            # Once the picture has given an answer, only speech or the second look can lack its model.
            if isinstance(error, ModelError) and early and early["check"] != "pending":
                outcome["answer"] = early | {"final": True, "rough": False, "unheard": True}
        if not outcome.get("over"):
            self._post_unless_replaced(job, outcome | {"over": True})

    def _post_unless_replaced(self, job: Job[None], outcome: dict[str, Any]) -> bool:
        """The news holds one search, so a late answer would hide the next search's from the browser."""
        with self._changing:
            if job.active:
                self.news.post("search", outcome)
            return job.active

    def _describe(self, answer: Answer) -> dict[str, Any]:
        """Names the keyframe nearest each moment's middle, which a browser draws at little cost.

        A `rough` answer is from some of the pictures alone. Playing it would slow the search.
        """
        data = answer_data(answer)
        pictures = self.video.source.pictures
        is_whole = answer.final or answer.check == "pending" or not pictures or pictures.seen() == 1
        data["rough"] = not (is_whole or "said" in answer.lanes)
        if pictures and pictures.seen():
            timeline = pictures.timeline
            keyframes = timeline.times[timeline.keyframes]
            for moment in data["moments"]:
                middle = (moment["start"] + moment["end"]) / 2
                moment["keyframe"] = keyframes[abs(keyframes - middle).argmin()].item()
        return data


class VisitEnded(ScrublessError):
    """The browser answers this by opening its video again."""


class Visits:
    """Each session's visit."""

    def __init__(self) -> None:
        self._open: dict[str, Visit] = {}

    def __getitem__(self, session: str) -> Visit:
        visit = self._open.get(session)
        if visit is None:
            raise VisitEnded("No video is open: choose one on the Search tab.")
        visit.last_used = time.monotonic()
        return visit

    def begin(self, session: str, video: Video, *, webm: bool = False) -> Visit:
        # Gradio does not report every departure.
        for other, visit in list(self._open.items()):
            if other == session or time.monotonic() - visit.last_used > IDLE_SECONDS:
                self.end(other)
        self._open[session] = visit = Visit(video, webm=webm)
        return visit

    def end(self, session: str) -> None:
        if visit := self._open.pop(session, None):
            visit.close()

    def end_all(self) -> None:
        for session in list(self._open):
            self.end(session)
