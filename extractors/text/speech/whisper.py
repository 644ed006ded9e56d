"""Speech to cues with Whisper, in a low-priority worker: cached, resumable, and in any language."""

import json
import os
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np

from extractors.cache import Cache, digest, fingerprint
from extractors.encoders.hub import HubModel
from extractors.errors import InputError, ModelError
from extractors.media.probe import Media
from extractors.progress import Progress, silent
from extractors.runtime.device import choose_device
from extractors.runtime.prepared import prepare_once
from extractors.runtime.turns import Turns
from extractors.runtime.worker import WorkerError, stream_isolated
from extractors.text.cue import Cue
from extractors.text.speech.engines import convert_to_int8
from extractors.text.speech.windows import RATE, Chunk, Model, listen

Key = tuple[str, dict[str, object]]

FORMAT = 1
FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)
SIZES = {
    "tiny": HubModel("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", FILES),
    "base": HubModel("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", FILES),
    "small": HubModel("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", FILES),
}
AUTO = ("base", "small")
"""Base is over twice as fast and nearly as good in English. In other languages it is much worse."""
TASK = "Transcribing speech"
PREPARING = "Preparing Whisper (first use only)"
WINDOW_TIMEOUT_SECONDS = 900.0
"""Generous, because the worker gives way to everything else on a busy machine."""
AT_ONCE, TURN_SECONDS = 3, 20
"""Each video's worker holds a model of its own, so further videos take turns."""


class Whisper:
    """Cheap to make. A model is fetched once it is needed, and is in memory only while it works."""

    def __init__(self, device: str = "auto", progress: Progress = silent, *, size: str | None = None) -> None:
        size = size or os.environ.get("SCRUBLESS_WHISPER") or "auto"
        if size != "auto" and size not in SIZES:
            raise InputError(
                f"Whisper has no size {size!r}; set SCRUBLESS_WHISPER to one of auto, {', '.join(SIZES)}."
            )
        self.sizes = AUTO if size == "auto" else (size,)
        self.device = choose_device(device)
        self.cache = Cache()
        self._models = self.cache.models
        self._progress = progress
        self._preparing = threading.Lock()
        self._turns = Turns(AT_ONCE, TURN_SECONDS)

    def cached(self, media: Media) -> list[Cue] | None:
        """The whole transcript, if it has been made before."""
        whole = self._load(self._key(media), "whole") if media.has_audio else Chunk()
        return whole.cues if whole else None

    def transcribe(
        self, media: Media, progress: Progress | None = None, cancelled: threading.Event | None = None
    ) -> list[Cue]:
        """What is said. If cancelled, returns the cues so far, and the next call goes on from there."""
        if (known := self.cached(media)) is not None:
            return known
        progress, cancelled = progress or self._progress, cancelled or threading.Event()
        key, chunks = self._key(media), [Chunk()]
        while chunk := self._load(key, str(len(chunks))):
            chunks.append(chunk)

        def report() -> None:
            progress(TASK, 1.0 if chunks[-1].last else min(chunks[-1].end / RATE / media.duration, 0.99))

        while not (after := chunks[-1]).last and not cancelled.is_set():
            model = self.prepare(self.sizes[after.handovers - 1]) if after.handovers else None
            report()
            with self._turns.take(cancelled) as is_over:
                if cancelled.is_set():
                    break
                for chunk in stream_isolated(
                    listen,
                    media,
                    after,
                    model,
                    timeout=WINDOW_TIMEOUT_SECONDS,
                    reuse=False,
                    cancelled=cancelled,
                ):
                    self._save(key, str(len(chunks)), chunk)
                    chunks.append(chunk)
                    report()
                    if is_over():
                        break
        cues = [cue for chunk in chunks for cue in chunk.cues]
        if after.last:
            self._save(key, "whole", Chunk(cues=cues, last=True))
        return cues

    def prepare(self, size: str) -> Model:
        """Downloads a model and, for a CPU, converts it: once for each machine."""
        with self._preparing:
            weights = SIZES[size].folder(self._progress)
            engine_folder = self._converted(SIZES[size], weights) if self.device == "cpu" else weights
        return Model(weights, engine_folder, self.device, english_only=size != self.sizes[-1])

    def _converted(self, model: HubModel, weights: Path) -> Path:
        converted = self._models / f"{model.name}-int8-{digest(model.identity())}"
        try:
            prepare_once(converted, convert_to_int8, weights, PREPARING, self._progress)
        except (OSError, ValueError, RuntimeError, WorkerError) as error:
            raise ModelError(
                f"Could not prepare {model.name} in {converted.parent}; "
                "check that 3 GB of memory and 1 GB of disk are free."
            ) from error
        return converted

    def _key(self, media: Media) -> Key:
        return fingerprint(media.path), {
            "speech": FORMAT,
            "weights": [SIZES[size].identity() for size in self.sizes],
            "precision": "int8" if self.device == "cpu" else "float16",
            "track": media.audio_stream,
        }

    def _save(self, key: Key, part: str, chunk: Chunk) -> None:
        stored = np.frombuffer(json.dumps(asdict(chunk)).encode(), np.uint8)
        self.cache.save(*key, part, {"json": stored})

    def _load(self, key: Key, part: str) -> Chunk | None:
        if (stored := self.cache.load(*key, part)) is None:
            return None
        fields = json.loads(stored["json"].tobytes())
        return Chunk(**fields | {"cues": [Cue(**cue) for cue in fields["cues"]]})
