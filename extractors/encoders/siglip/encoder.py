"""SigLIP 2: pictures and sentences as unit vectors in one space. Everything loads on first use."""

import json
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from extractors.encoders.hub import HubModel
from extractors.encoders.picture import RegionEncoder
from extractors.encoders.siglip.regions import RegionPool
from extractors.encoders.towers import Precision, Towers, choose_precision
from extractors.encoders.weights import mapped_tensor
from extractors.errors import ModelError
from extractors.progress import Progress, silent
from extractors.runtime.device import PARALLEL
from extractors.vectors import unit

MODEL = HubModel(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ("config.json", "tokenizer.model", "model.safetensors"),
    "e1b4dd1ad488d8757c0962e1a964a36f",
)
SIDE = 224
WIDTH = 768
ACROSS = 14
TEXT_TOKENS = 64
PAD, END = 0, 1
REMEMBERED_QUERIES = 32
"""Each preview, reading and video of a search asks for its query again."""
RECIPE = 2
"""Goes up with any change to the towers' arithmetic, to retire prepared models and cached features."""


class Siglip:
    """A `PictureEncoder`, and its own `RegionEncoder`."""

    side, width, across = SIDE, WIDTH, ACROSS

    def __init__(
        self, device: str = "cpu", progress: Progress = silent, *, precision: Precision | None = None
    ) -> None:
        self.device, self.progress = device, progress
        self.precision = choose_precision("SigLIP 2", device, precision)
        self._towers: Towers | None = None
        self._lock = threading.RLock()
        self._remembered_query = lru_cache(REMEMBERED_QUERIES)(self._embed_query)

    @cached_property
    def identity(self) -> str:
        return MODEL.identity()

    @property
    def settings(self) -> dict[str, str | int]:
        return {"weights": self.identity, "precision": self.precision, "recipe": RECIPE}

    @property
    def regions(self) -> RegionEncoder:
        return self

    def recognizes(self, identity: str) -> bool:
        return MODEL.recognizes(identity)

    def load(self) -> None:
        rows = PARALLEL  # One for each stream.
        self.embed_texts([""] * rows)
        tokens = self.tokens(np.zeros((rows, SIDE, SIDE, 3), np.uint8))
        self.pool(tokens)
        self.pool_regions(tokens[0], np.ones((1, ACROSS**2), np.float32))

    def embed_images(self, pictures: np.ndarray) -> np.ndarray:
        return self._embed("image", pictures)

    def tokens(self, pictures: np.ndarray) -> np.ndarray:
        return self._run("tokens", pictures)

    def pool(self, tokens: np.ndarray) -> np.ndarray:
        return self._embed("pool", tokens)

    def pool_regions(self, tokens: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return unit(self._region_pool(tokens, weights))

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        ids = np.full((len(texts), TEXT_TOKENS), PAD)
        for row, text in zip(ids, texts, strict=True):
            tokens = self.token_ids(text)
            row[: len(tokens) + 1] = [*tokens, END]
        batches = np.array_split(ids, len(ids) // 64 + 1)
        return np.concatenate([self._embed("text", self._table[batch]) for batch in batches])

    def embed_query(self, query: str | bytes) -> np.ndarray:
        return self._remembered_query(query)

    def token_ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text.lower().encode(errors="replace"))[: TEXT_TOKENS - 1]

    def token_embeddings(self, text: str) -> np.ndarray:
        return np.asarray(self._table[self.token_ids(text)])

    def _embed_query(self, query: str | bytes) -> np.ndarray:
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
        return unit(vectors)

    def _run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        with self._lock:
            self._towers = self._towers or self._load_towers()
        return self._towers.run(tower, rows)

    def _load_towers(self) -> Towers:
        """They are `text` and `image`, and the latter's two halves, `tokens` and `pool`."""
        if self.precision == "int8":
            from extractors.encoders.siglip.openvino_towers import SiglipTowers

            return SiglipTowers(self._folder, json.dumps(self.settings), self.progress)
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
        return mapped_tensor(self._folder, "text_model.embeddings.token_embedding.weight")
