"""Transcribes one video in the background."""

import threading
from collections.abc import Callable

from extractors.errors import ModelError
from extractors.media.probe import Media
from extractors.runtime.jobs import Job
from extractors.text.cue import Cue
from grounding.encoders import Encoders


class Transcription:
    def __init__(self, media: Media, encoders: Encoders, deliver: Callable[[list[Cue]], None]) -> None:
        self._media, self._encoders, self._deliver = media, encoders, deliver
        self._starting = threading.Lock()
        self.job: Job[None] | None = None
        """The latest attempt."""
        self.finished = False

    def start(self) -> Job[None]:
        """Starts, resumes after a cancel, or tries again after a failure."""
        with self._starting:
            if not (self.job and (self.job.active or self.finished)):
                self.job = Job(self._transcribe)
            return self.job

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _transcribe(self, job: Job[None]) -> None:
        try:
            cues = self._encoders.whisper.transcribe(self._media, job.report, job.cancelled)
        except ModelError as error:
            raise ModelError(f"{str(error).rstrip('.')}, or search without speech (--no-speech).") from error
        job.check()
        self._deliver(cues)
        self.finished = True
