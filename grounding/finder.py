"""`Finder`: the one way in for the page, the command line and evaluation."""

import threading
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from extractors.errors import InputError, ModelError
from extractors.media.probe import probe
from extractors.media.tracks import TrackChoice
from extractors.pictures.index import PictureIndex
from extractors.progress import Progress, silent
from extractors.text.cue import Cue
from extractors.text.subtitles.files import choose_subtitles
from grounding.checkpoint import Checkpoint, checkpoint_path
from grounding.encoders import Encoders
from grounding.grounder import Grounder
from grounding.search.said.grounder import SpokenGrounder
from grounding.source import Source
from grounding.video import Video

PIPELINES = {
    "spoken": "grounding.search.said.grounder:SpokenGrounder",
    "open": "grounding.search.seen.grounder:open_grounder",
    "paper": "grounding.paper.grounder:PaperGrounder",
}
"""A checkpoint's pipeline kind -> a function from (Checkpoint, Encoders) to a Grounder."""

Model = str | Path | Checkpoint


class Finder:
    """Holds the models. One Finder serves any number of videos and threads.

    `model` is "auto", "gmu", "pearl" or a checkpoint's path. With `speech`, a video that has no subtitles
    is transcribed. With `check`, the best candidates get a second look. `progress` hears of downloads, and
    of the work that a search waits for.
    """

    def __init__(
        self,
        model: Model = "auto",
        *,
        device: str = "auto",
        speech: bool = True,
        check: bool = True,
        progress: Progress = silent,
    ) -> None:
        self.speech, self.check = speech, check
        self.encoders = Encoders(device, progress)
        self._grounders: dict[tuple[str | Path, int], Grounder] = {}
        self._loading = threading.RLock()
        self._default = self._build(model) if isinstance(model, Checkpoint) else self.grounder(model)

    def open(
        self,
        path: str | Path | None = None,
        *,
        subtitles: str | Path | list[Cue] | None = None,
        features: Any = None,
        duration: float | None = None,
        audio_track: TrackChoice | None = None,
        subtitle_track: TrackChoice | None = None,
        subtitle_shift: float = 0.0,
    ) -> Video:
        """Opens a video or audio file. Subtitles or features may stand alone, with a `duration`."""
        if path is None and subtitles is None and features is None:
            raise InputError("There is nothing to open: give a video, subtitles or features.")
        media = None if path is None else probe(path, audio_track)
        cues = choose_subtitles(media, subtitles, subtitle_track, subtitle_shift)
        if media is None:
            name = Path(subtitles).name if isinstance(subtitles, str | Path) else "This video"
            duration = duration or max((cue.end for cue in cues), default=0.0)
            source = Source(name, duration, cues=cues, features=features)
        else:
            pictures = PictureIndex(media, self.encoders.pictures_for_video()) if media.has_video else None
            source = Source(media.path.name, media.duration, media, pictures, cues, features)
        return Video(source, self.encoders, self.grounder, speech=self.speech, check=self.check)

    def prepare(self) -> None:
        """Downloads and loads now what the first search would."""
        self._default.prepare()

    def grounder(self, model: str | Path | None = None) -> Grounder:
        if model is None:
            return self._default
        path = checkpoint_path(model)
        key = model, path.stat().st_mtime_ns if path.is_file() else 0  # It may have been trained again.
        with self._loading:
            if key not in self._grounders:
                self._grounders[key] = (
                    self._auto() if model == "auto" else self._build(Checkpoint.load(model))
                )
            return self._grounders[key]

    def _auto(self) -> Grounder:
        """GMU for the picture alone, where it measures best, and PEARL once words come into it."""
        pearl = Checkpoint.load("pearl")
        self.encoders.check(pearl.pipeline)
        return SpokenGrounder(pearl, self.encoders, pictures=self.grounder("gmu"))

    def _build(self, checkpoint: Checkpoint) -> Grounder:
        kind = checkpoint.pipeline.get("kind")
        if kind not in PIPELINES:
            raise ModelError(f"The checkpoint needs a pipeline, {kind!r}, that this version lacks; upgrade.")
        self.encoders.check(checkpoint.pipeline)
        return resolve_name(PIPELINES[kind])(checkpoint, self.encoders)
