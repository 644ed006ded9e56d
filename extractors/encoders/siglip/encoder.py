"""SigLIP 2: pictures and sentences as unit vectors in one space. Everything loads on first use."""

import json
import platform
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from sentencepiece import SentencePieceProcessor

from extractors.encoders.hub import HubModel
from extractors.encoders.siglip.regions import RegionPool
from extractors.errors import InputError, ModelError
from extractors.progress import Progress, silent
from extractors.runtime.device import PARALLEL

MODEL = HubModel(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ("config.json", "tokenizer.model", "model.safetensors"),
)
SIDE = 224
WIDTH = 768
PATCHES = 196
TEXT_TOKENS = 64
PAD, END = 0, 1
REMEMBERED_QUERIES = 32
"""Each preview, reading and video of a search asks for its query again."""
RECIPE = 2
"""Goes up with any change to the towers' arithmetic, to retire prepared models and cached features."""

Precision = Literal["int8", "fp16", "fp32"]


class Towers(Protocol):
    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        """The towers are `text` and `image`, and the latter's two halves, `tokens` and `pool`."""


class Siglip:
    """Safe to share between threads. `device` is one that `choose_device` gave."""

    def __init__(
        self, device: str = "cpu", progress: Progress = silent, *, precision: Precision | None = None
    ) -> None:
        has_openvino = platform.machine() in ("x86_64", "AMD64") and find_spec("openvino") is not None
        allowed = ["fp16", "fp32"] if device != "cpu" else ["int8", "fp32"] if has_openvino else ["fp32"]
        if precision and precision not in allowed:
            raise InputError(
                f"SigLIP 2 cannot run in {precision} on {device}; choose {' or '.join(allowed)}."
            )
        self.device, self.progress, self.precision = device, progress, precision or allowed[0]
        self._towers: Towers | None = None
        self._lock = threading.RLock()
        self.embed_query = lru_cache(REMEMBERED_QUERIES)(self._embed_query)

    @cached_property
    def settings(self) -> dict[str, str | int]:
        """What a cache key must hold for this model's features."""
        return {"weights": MODEL.identity(), "precision": self.precision, "recipe": RECIPE}

    def load(self) -> None:
        """Downloads, prepares and warms up now, where the first search would otherwise."""
        rows = PARALLEL  # One for each stream.
        self.embed_texts([""] * rows)
        tokens = self.image_tokens(np.zeros((rows, SIDE, SIDE, 3), np.uint8))
        self.pool(tokens)
        self.pool_regions(tokens[0], np.ones((1, PATCHES), np.float32))

    def embed_images(self, pictures: np.ndarray) -> np.ndarray:
        """(n, 224, 224, 3) RGB uint8 -> (n, 768)."""
        return self._embed("image", pictures)

    def image_tokens(self, pictures: np.ndarray) -> np.ndarray:
        """(n, 224, 224, 3) RGB uint8 -> the last layer's patches (n, 196, 768), row by row, for `pool`."""
        return self._run("tokens", pictures)

    def pool(self, tokens: np.ndarray) -> np.ndarray:
        """(n, 196, 768) patches -> what `embed_images` gives for their pictures."""
        return self._embed("pool", tokens)

    def pool_regions(self, tokens: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """One picture's (196, 768) patches, and (R, 196) weights for them -> (R, 768)."""
        return _unit(self._region_pool(tokens, regions))

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """-> (n, 768)."""
        ids = np.full((len(texts), TEXT_TOKENS), PAD)
        for row, text in zip(ids, texts, strict=True):
            tokens = self.token_ids(text)
            row[: len(tokens) + 1] = [*tokens, END]
        batches = np.array_split(ids, len(ids) // 64 + 1)
        return np.concatenate([self._embed("text", self._table[batch]) for batch in batches])

    def token_ids(self, text: str) -> list[int]:
        """The sentence's own tokens, as many as the model reads, with no padding or end mark."""
        return self._tokenizer.encode(text.lower().encode(errors="replace"))[: TEXT_TOKENS - 1]

    def token_embeddings(self, text: str) -> np.ndarray:
        """(L, 768): a row of the frozen table for each of `token_ids`."""
        return np.asarray(self._table[self.token_ids(text)])

    def _embed_query(self, query: str | bytes) -> np.ndarray:
        """A sentence, or the pixels of one (224, 224, 3) picture -> (768,)."""
        if isinstance(query, str):
            return self.embed_texts([query])[0]
        return self.embed_images(np.frombuffer(query, np.uint8).reshape(1, SIDE, SIDE, 3))[0]

    def _embed(self, tower: str, rows: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.zeros((0, WIDTH), np.float32)
        vectors = self._run(tower, rows)
        if not np.isfinite(vectors).all():  # Or they would be cached, and spoil every later search.
            raise ModelError(
                f"SigLIP 2 gave no numbers in {self.precision} on {self.device}; try another device."
            )
        return _unit(vectors)

    def _run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        with self._lock:
            self._towers = self._towers or self._load_towers()
        return self._towers.run(tower, rows)

    def _load_towers(self) -> Towers:
        if self.precision == "int8":
            from extractors.encoders.siglip.openvino_towers import OpenVinoTowers

            return OpenVinoTowers(self._folder, json.dumps(self.settings), self.progress)
        from extractors.encoders.siglip.torch_towers import TorchTowers

        return TorchTowers(self._folder, self.device, self.precision)

    @cached_property
    def _folder(self) -> Path:
        return MODEL.folder(self.progress)

    @cached_property
    def _region_pool(self) -> RegionPool:
        return RegionPool(self._folder / "model.safetensors")

    @cached_property
    def _tokenizer(self) -> SentencePieceProcessor:
        """Loads ten times faster than the same vocabulary as tokenizer.json."""
        return SentencePieceProcessor(model_proto=(self._folder / "tokenizer.model").read_bytes())

    @cached_property
    def _table(self) -> np.ndarray:
        """The 256,000 token embeddings, mapped from the weights file so that only the rows used are read."""
        path = self._folder / "model.safetensors"
        with path.open("rb") as file:
            header_bytes = int.from_bytes(file.read(8), "little")
            entry = json.loads(file.read(header_bytes))["text_model.embeddings.token_embedding.weight"]
        offset = 8 + header_bytes + entry["data_offsets"][0]
        return np.memmap(
            path, {"F32": "<f4", "F16": "<f2"}[entry["dtype"]], "r", offset, tuple(entry["shape"])
        )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
