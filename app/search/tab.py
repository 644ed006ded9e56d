"""The Search tab's Python half: what search.js may ask of the server."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from app.bridge.news import Board
from app.bridge.view import Action, View
from app.search.models import ModelMenu
from app.search.preparation import Preparation
from app.search.visit import Visits
from app.server.gate import Gate
from app.server.uploads import handle_for, uploaded
from assets import EXAMPLE_VIDEO
from extractors.errors import InputError
from extractors.media.seeking import SLACK_SECONDS
from extractors.media.tracks import TrackChoice
from extractors.text.cue import Cue
from extractors.text.subtitles.files import SUBTITLE_SUFFIXES, to_srt
from grounding.finder import Finder

EXAMPLE = "example"
"""The one token that every visitor knows."""
SOUND_STEP_SECONDS = 0.05


class SearchTab:
    def __init__(self, finder: Finder, models: ModelMenu, preparation: Preparation, gate: Gate) -> None:
        self.gate = gate
        self.finder = finder
        self.models = models
        self.preparation = preparation
        self.visits = Visits()
        self._known_cues: dict[str, list[Cue] | None] = {}

    def view(self) -> View:
        actions: dict[str, Action] = {
            "open": self.gate.queued(self.open),
            "close": self.visits.end,
            "search": self.search,
            "subtitles": self.gate.queued(self.subtitles),
            "transcript": lambda session: to_srt(self.visits[session].video.cues),
            "pause": lambda session: self.visits[session].video.cancel(),
            "resume": lambda session: self.visits[session].video.index(),
            "transcode": lambda session: self.visits[session].prepare_playback(transcode=True),
            "locate": self.gate.queued(self.locate),
            "step": self.step,
            "export": lambda session, *request: self.visits[session].exports.start(self.gate, *request),
            "cancelExport": lambda session: self.visits[session].exports.drop(),
        }
        topics = {
            "search": lambda session: self.visits[session].news,
            "models": lambda session: Board(lambda: {"preparing": self.preparation.latest}),
        }
        settings = {
            "models": list(self.models.choices),
            "model": self.models.default,
            "subtitleSuffixes": sorted(SUBTITLE_SUFFIXES),
        }
        return View("Search", "search/search.js", actions, topics, settings)

    def offer(self, path: Path, cues: list[Cue] | None = None) -> str:
        """A secret token that opens this file where it lies: turn to this tab with it, as search.js says."""
        token = handle_for(path)
        self._known_cues[token] = cues
        return token

    def open(
        self,
        session: str,
        file: str,
        subtitles: str | None = None,
        subtitle_track: TrackChoice | None = None,
        shift: float = 0.0,
        audio_track: int | None = None,
        webm: bool = False,
    ) -> dict[str, Any]:
        """Every video comes in here. `file` is an upload's handle, or a token from `offer`."""
        known = self._known_cues.get(file) if subtitle_track is None and audio_track is None else None
        video = self.finder.open(
            EXAMPLE_VIDEO if file == EXAMPLE else uploaded(file),
            subtitles=uploaded(subtitles) if subtitles else known,
            subtitle_track=subtitle_track,
            subtitle_shift=shift,
            audio_track=audio_track,
        )
        self.gate.admit(session, video)
        subtitled = bool(video.cues)  # Later they may be a transcript.
        media = self.visits.begin(session, video, webm=webm).media
        return {
            "duration": video.duration,
            "hasPicture": media.has_video,
            "cutOff": media.cut_off,
            "subtitled": subtitled,
            "subtitleTracks": [asdict(track) for track in media.subtitle_tracks],
            "audioTracks": [
                asdict(track) | {"heard": track.stream == media.audio_stream} for track in media.audio_tracks
            ],
        }

    def subtitles(
        self, session: str, file: str | None, track: TrackChoice | None = None, shift: float = 0.0
    ) -> bool:
        """Says whether there are subtitles now."""
        video = self.visits[session].video
        video.set_subtitles(uploaded(file) if file else None, track=track, shift=shift)
        subtitled = bool(video.cues)
        if not subtitled:
            video.index()
        return subtitled

    def search(self, session: str, ticket: int, query: dict[str, str], model: str) -> None:
        wanted = uploaded(query["picture"]) if "picture" in query else query["text"]
        self.visits[session].search(self.gate, ticket, wanted, self.models[model])

    def locate(self, session: str, seconds: float) -> list[list[float]]:
        visit = self.visits[session]
        if visit.query is None:
            raise InputError("There is nothing to look for yet: search first.")
        return visit.video.locate(visit.query, seconds).tolist()

    def step(self, session: str, seconds: float, direction: int) -> float:
        """When the next frame begins, or the one before. Frames need not be evenly spaced."""
        video = self.visits[session].video
        if not (pictures := video.source.pictures):
            return seconds + direction * SOUND_STEP_SECONDS
        times = pictures.timeline.times
        beyond = times[direction * (times - seconds) > SLACK_SECONDS]
        return float(beyond.min(initial=video.duration) if direction > 0 else beyond.max(initial=0))
