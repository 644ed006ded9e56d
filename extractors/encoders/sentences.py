"""Lines of talk and queries as unit vectors in one space, in some fifty languages. Loads on first use."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor

from extractors.cache import Cache, digest
from extractors.encoders.hub import HubModel
from extractors.progress import Progress, silent
from extractors.runtime.batch_size import with_largest_batch
from extractors.vectors import unit

MODEL = HubModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    (
        "config.json",
        "modules.json",
        "sentence_bert_config.json",
        "1_Pooling/config.json",
        "tokenizer_config.json",
        "tokenizer.json",
        "sentencepiece.bpe.model",
        "model.safetensors",
    ),
    "d23db268cd8cd3e970d863d0797a98a4",
)
WIDTH = 384
MAX_TOKENS = 128
START, END, UNKNOWN = 0, 2, 3
LINES_PER_CHUNK = 512


def calm(text: str) -> str:
    """Broadcast captions come in capitals, which the model reads badly."""
    return text.lower() if text.isupper() else text


def fastest_precision(device: str) -> torch.dtype:
    if device != "cpu":
        return torch.float16 if device.startswith("cuda") else torch.float32
    # Without these instructions bfloat16 is emulated, and slower than float32.
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return torch.bfloat16 if has_bfloat16() else torch.float32


class Sentences:
    """Safe to share between threads. `device` is one that `choose_device` gave."""

    def __init__(self, device: str = "cpu", progress: Progress = silent) -> None:
        self.device, self.progress = device, progress
        self.precision = fastest_precision(device)
        self._batch_size = 32 if device == "cpu" else LINES_PER_CHUNK
        self._lines_lock, self._query_lock = threading.Lock(), threading.Lock()
        self.embed_query = lru_cache(self._embed_query)

    @cached_property
    def settings(self) -> dict[str, str]:
        return {"weights": MODEL.identity(), "precision": str(self.precision)}

    def recognizes(self, identity: str) -> bool:
        return MODEL.recognizes(identity)

    def load(self) -> None:
        """Downloads and warms up now, where the first search would otherwise."""
        self.embed_query("")

    def embed_lines(self, lines: Sequence[str], cancelled: threading.Event | None = None) -> np.ndarray:
        """-> (n, 384). Cached chunk by chunk, so that stopped work resumes."""
        cache, content, chunks = Cache(), digest(list(lines)), [np.zeros((0, WIDTH), np.float32)]
        for first in range(0, len(lines), LINES_PER_CHUNK):
            if not (stored := cache.load(content, self.settings, str(first))):
                if cancelled and cancelled.is_set():
                    raise CancelledError
                self.progress("Reading what is said", first / len(lines))
                chunk = lines[first : first + LINES_PER_CHUNK]
                stored = {"embeddings": self._encode([calm(line) for line in chunk]).astype(np.float16)}
                cache.save(content, self.settings, str(first), stored)
                self.progress("Reading what is said", (first + len(chunk)) / len(lines))
            chunks.append(stored["embeddings"])
        return np.concatenate(chunks)

    def _embed_query(self, text: str) -> np.ndarray:
        """(384,) as `embed_lines` gives it, but without the seconds that its library takes to load."""
        with self._query_lock, torch.inference_mode():
            mean = self._bert(self._token_ids(text)[None]).last_hidden_state[0].mean(dim=0)
        return unit(mean.numpy())

    def token_embeddings(self, text: str) -> np.ndarray:
        """(L, 384) rows of the frozen table, with the start and end marks."""
        with self._query_lock:
            return self._bert.embeddings.word_embeddings.weight.detach()[self._token_ids(text)].numpy()

    def _token_ids(self, text: str) -> torch.Tensor:
        pieces = self._tokenizer.encode(calm(text))[: MAX_TOKENS - 2]
        # The model's table is SentencePiece's moved up by one, to make room for its marks.
        return torch.tensor([START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END])

    def _encode(self, lines: list[str]) -> np.ndarray:
        with self._lines_lock:
            model = self._sentence_transformer
            mixed = self.precision != torch.float32

            def encode(size: int) -> np.ndarray:
                return model.encode(
                    lines, batch_size=size, normalize_embeddings=True, show_progress_bar=False
                )

            with torch.autocast(model.device.type if mixed else "cpu", self.precision, mixed):
                embeddings, self._batch_size = with_largest_batch(encode, self._batch_size)
        return embeddings

    @cached_property
    def _folder(self) -> Path:
        return MODEL.folder(self.progress)

    @cached_property
    def _tokenizer(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=(self._folder / "sentencepiece.bpe.model").read_bytes())

    @cached_property
    def _bert(self) -> Any:
        """On the CPU, where its weights stay mapped from the file and one sentence takes milliseconds."""
        from transformers import BertModel, logging

        logging.disable_progress_bar()
        return BertModel.from_pretrained(self._folder)

    @cached_property
    def _sentence_transformer(self) -> Any:
        with self._query_lock:  # from_pretrained patches torch while it runs, so only one may at a time.
            from sentence_transformers import SentenceTransformer
            from transformers import logging

            logging.disable_progress_bar()
            return SentenceTransformer(str(self._folder), device=self.device, local_files_only=True)
