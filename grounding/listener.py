"""Transcribes one video in the background."""

import threading
from collections.abc import Callable

from extractors.errors import ModelError
from extractors.media.probe import Media
from extractors.text.cue import Cue
from grounding.encoders import Encoders


class Listener:
    def __init__(self, media: Media, encoders: Encoders, deliver: Callable[[list[Cue]], None]) -> None:
        self._media, self._encoders, self._deliver = media, encoders, deliver
        self._starting = threading.Lock()
        self._cancelled = threading.Event()
        self._thread: threading.Thread | None = None
        self.heard = 0.0
        self.finished = False
        self.error: Exception | None = None

    @property
    def busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive() and not self._cancelled.is_set()

    def start(self) -> None:
        """Starts, resumes after a cancel, or tries again after a failure."""
        with self._starting:
            if self.busy or self.finished:
                return
            self.error, self._cancelled = None, threading.Event()
            self._thread = threading.Thread(target=self._listen, args=[self._cancelled], daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()

    def wait(self, seconds: float) -> None:
        if self._thread:
            self._thread.join(seconds)

    def _listen(self, cancelled: threading.Event) -> None:
        try:
            cues = self._encoders.whisper.transcribe(self._media, self._report, cancelled)
            if not cancelled.is_set():
                self._deliver(cues)
                self.heard, self.finished = 1.0, True
        except ModelError as error:
            self.error = ModelError(f"{str(error).rstrip('.')}, or search without speech (--no-speech).")
        except Exception as error:  # Raised again in the thread that waits for the transcript.
            self.error = error

    def _report(self, task: str, fraction: float) -> None:
        self.heard = fraction
