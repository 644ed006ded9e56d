"""Two ways to run Whisper's network on one window: CTranslate2 in int8 on a CPU, PyTorch on a GPU.

CTranslate2 has GPU kernels too, but needs one particular release of CUDA. PyTorch brings its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

BEAMS = 5
MAX_TOKENS = 448


@dataclass(frozen=True)
class Reading:
    tokens: list[int]
    """Text and timestamps, without the prompt."""
    log_probability: float
    """The mean for a token."""

    def beats(self, other: "Reading") -> bool:
        """Both by the token and as a whole: the mean alone favours babble, the sum alone saying little."""
        mine, theirs = (reading.log_probability * len(reading.tokens) for reading in (self, other))
        return self.log_probability > other.log_probability and mine > theirs


class Engine(Protocol):
    def hear(self, spectrogram: np.ndarray) -> dict[str, float]:
        """Encodes (1, mels, 3000). Returns the probability of each language's token."""

    def write(self, language: str, *, no_repeats: int = 0) -> Reading:
        """Decodes what was last heard, with no run of `no_repeats` tokens used twice."""


def load_engine(folder: Path, device: str) -> Engine:
    return Int8Engine(folder) if device == "cpu" else TorchEngine(folder, device)


class Int8Engine:
    def __init__(self, converted: Path) -> None:
        import ctranslate2

        self._model = ctranslate2.models.Whisper(str(converted), compute_type="int8")
        self._as_input = ctranslate2.StorageView.from_array

    def hear(self, spectrogram: np.ndarray) -> dict[str, float]:
        self._heard = self._model.encode(self._as_input(np.ascontiguousarray(spectrogram)))
        return dict(self._model.detect_language(self._heard)[0])

    def write(self, language: str, *, no_repeats: int = 0) -> Reading:
        (result,) = self._model.generate(
            self._heard,
            [["<|startoftranscript|>", language, "<|transcribe|>"]],
            beam_size=BEAMS,
            max_length=MAX_TOKENS,
            no_repeat_ngram_size=no_repeats,
            return_scores=True,
        )
        return Reading(result.sequences_ids[0], result.scores[0])


def convert_to_int8(weights: Path, converted: Path) -> Iterator[float]:
    """Writes the folder that `Int8Engine` loads."""
    import transformers
    from ctranslate2.converters import TransformersConverter

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    TransformersConverter(str(weights)).convert(str(converted), quantization="int8")
    yield 1.0


class TorchEngine:
    def __init__(self, weights: Path, device: str) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        dtype = torch.float32 if device == "cpu" else torch.float16
        model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(weights, dtype=dtype)
        self._model = model.to(device).requires_grad_(False)
        self._config = self._model.generation_config

    def hear(self, spectrogram: np.ndarray) -> dict[str, float]:
        import torch

        model, languages = self._model, self._config.lang_to_id
        self._heard = model.model.encoder(torch.from_numpy(spectrogram).to(model.device, model.dtype))[0]
        start = torch.tensor([[self._config.decoder_start_token_id]], device=model.device)
        logits = model(encoder_outputs=(self._heard,), decoder_input_ids=start).logits[0, 0]
        return dict(zip(languages, logits[list(languages.values())].float().softmax(0).tolist(), strict=True))

    def write(self, language: str, *, no_repeats: int = 0) -> Reading:
        from transformers.modeling_outputs import BaseModelOutput

        result = self._model.generate(
            encoder_outputs=BaseModelOutput(self._heard),
            language=language,
            task="transcribe",
            return_timestamps=True,
            force_unique_generate_call=True,
            num_beams=BEAMS,
            max_length=MAX_TOKENS // 2,
            no_repeat_ngram_size=no_repeats,
            return_dict_in_generate=True,
            output_scores=True,
        )
        tokens = [token for token in result.sequences[0, 3:].tolist() if token != self._config.eos_token_id]
        return Reading(tokens, float(result.sequences_scores[0]))
