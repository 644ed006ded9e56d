"""The pretrained models that a `Finder` shares between its videos. Each loads on first use."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from extractors.encoders.siglip.encoder import Siglip
from extractors.progress import Progress, silent
from extractors.runtime.device import ON_ZEROGPU, choose_device

if TYPE_CHECKING:
    from extractors.encoders.sentences import Sentences
    from extractors.text.speech.whisper import Whisper


class Encoders:
    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self.device = choose_device(device)
        self.progress = progress
        self.siglip = _zerogpu_siglip(borrows=False) if ON_ZEROGPU else Siglip(self.device, progress)
        self._whisper: Whisper | None = None
        self._sentences: Sentences | None = None
        self._making = threading.Lock()

    def siglip_for_video(self) -> Siglip:
        """The one that indexes a video. On ZeroGPU, whoever opens the video lends it their quota."""
        return _zerogpu_siglip(borrows=True) if ON_ZEROGPU else self.siglip

    @property
    def whisper(self) -> Whisper:
        from extractors.text.speech.whisper import Whisper

        with self._making:
            self._whisper = self._whisper or Whisper(self.device, self.progress)
        return self._whisper

    @property
    def sentences(self) -> Sentences:
        from extractors.encoders.sentences import Sentences

        with self._making:
            self._sentences = self._sentences or Sentences(self.device, self.progress)
        return self._sentences


def _zerogpu_siglip(*, borrows: bool) -> Siglip:
    from extractors.encoders.siglip.zerogpu import ZeroGpuSiglip

    return ZeroGpuSiglip(borrows=borrows)
