"""The last layer of BERT or RoBERTa, for each token of a query or a subtitle."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from extractors.cache import fingerprint
from extractors.encoders.hub import HubModel
from extractors.errors import ModelError
from extractors.features.extractor import TextExtractor

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
MODELS = {
    "bert": HubModel("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", FILES),
    "roberta": HubModel("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", FILES),
}
MAX_TOKENS = 128
BATCH = 32
_TOKENIZING = threading.Lock()
"""A tokenizer changes its own padding for each call."""


class Bert(TextExtractor):
    @property
    def width(self) -> int:
        return self._loaded[1].config.hidden_size

    def identity(self) -> dict[str, Any]:
        files = [self._folder / name for name in ("model.safetensors", "pytorch_model.bin")]
        if not (weights := next(filter(Path.is_file, files), None)):
            raise ModelError(f"{self._folder} is not a model's folder; name one with {', '.join(FILES)}.")
        return {"weights": fingerprint(weights), "max_tokens": MAX_TOKENS}

    def tokenize(self, text: str) -> list[str]:
        encoded, kept = self._encode([text])
        return self._loaded[0].convert_ids_to_tokens(encoded["input_ids"][kept].tolist())

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> list[np.ndarray]:
        features = []
        for first in range(0, len(texts), BATCH):
            encoded, kept = self._encode(texts[first : first + BATCH])
            states = self._loaded[1](**encoded.to(self.device)).last_hidden_state.cpu()
            features += [state[own].numpy() for state, own in zip(states, kept, strict=True)]
        return features

    def _encode(self, texts: Sequence[str]) -> tuple[Any, torch.Tensor]:
        """The model's input, and which of its tokens are the text's own. Text with none keeps [CLS]."""
        options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS, "return_tensors": "pt"}
        with _TOKENIZING:
            encoded = self._loaded[0](list(texts), return_special_tokens_mask=True, **options)
        kept = encoded.pop("special_tokens_mask") == 0
        kept[:, 0] = ~kept.any(dim=1)
        return encoded, kept

    @cached_property
    def _folder(self) -> Path:
        return self.locate(MODELS[self.name])

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        try:
            tokenizer = AutoTokenizer.from_pretrained(self._folder, **options)
            model, report = AutoModel.from_pretrained(
                self._folder, dtype=torch.float32, output_loading_info=True, **options
            )
        except Exception as error:  # A wrong or damaged folder fails in many ways.
            raise ModelError(
                f"{self._folder} is damaged or not a BERT-like model; download it again."
            ) from error
        if any(not name.startswith("pooler.") for name in report["missing_keys"]):
            raise ModelError(f"{self._folder} lacks some of the model's weights; download it again.")
        return tokenizer, model.eval().to(self.device)
