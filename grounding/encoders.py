"""The pretrained models that a `Finder` shares between its videos. Each loads on first use."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from extractors.encoders.default import picture_encoder, zerogpu_picture_encoder
from extractors.encoders.picture import PictureEncoder
from extractors.errors import ModelError
from extractors.progress import Progress, silent
from extractors.runtime.device import ON_ZEROGPU, choose_device

if TYPE_CHECKING:
    from extractors.encoders.checker import Checker
    from extractors.encoders.sentences import Sentences
    from extractors.text.speech.whisper import Whisper


class Encoders:
    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        self.device = choose_device(device)
        self.progress = progress
        self.pictures = (
            zerogpu_picture_encoder(borrows=False) if ON_ZEROGPU else picture_encoder(self.device, progress)
        )
        self._whisper: Whisper | None = None
        self._sentences: Sentences | None = None
        self._checker: Checker | None = None
        self._making = threading.Lock()

    def pictures_for_video(self) -> PictureEncoder:
        """The one that indexes a video. On ZeroGPU, whoever opens the video lends it their quota."""
        return zerogpu_picture_encoder(borrows=True) if ON_ZEROGPU else self.pictures

    def check(self, pipeline: Mapping[str, Any]) -> None:
        """Refuses a checkpoint that was trained on other encoders' embeddings. It downloads nothing."""
        if "pictures" in pipeline and not self.pictures.recognizes(pipeline["pictures"]):
            raise _other_weights("picture", pipeline["pictures"])
        if "words" in pipeline and not self.sentences.recognizes(pipeline["words"]):
            raise _other_weights("sentence", pipeline["words"])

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

    @property
    def checker(self) -> Checker:
        from extractors.encoders.checker import Checker

        with self._making:
            self._checker = self._checker or Checker(self.device, self.progress)
        return self._checker


def _other_weights(kind: str, recorded: str) -> ModelError:
    return ModelError(
        f"The checkpoint was trained with another {kind} encoder ({recorded}) than the one at hand; "
        "set or unset SCRUBLESS_MODELS to use that one, or train again."
    )
