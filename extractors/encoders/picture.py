"""What the search asks of a model that puts pictures and sentences in one space."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np


class RegionEncoder(Protocol):
    """Embeds parts of a picture, from the patches that one pass over all of it gives."""

    across: int
    """Patches along a side."""

    def tokens(self, pictures: np.ndarray) -> np.ndarray:
        """(n, side, side, 3) RGB uint8 -> (n, across², any width): the patches, row by row."""

    def pool(self, tokens: np.ndarray) -> np.ndarray:
        """The tokens of n pictures -> what `embed_images` gives for them."""

    def pool_regions(self, tokens: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """One picture's tokens, and (R, across²) weights such as `squares` gives -> (R, width)."""


class PictureEncoder(Protocol):
    """Costs nothing to make, and is safe to share between threads.

    Embeddings are float32 and of unit length, and none depends on the others in its batch.
    """

    side: int
    """Pictures are squeezed to a square of this many pixels."""
    width: int
    device: str

    @property
    def identity(self) -> str:
        """Names the weights in checkpoints and libraries, whatever the device. It downloads nothing."""

    @property
    def settings(self) -> dict[str, Any]:
        """What a cache key must hold: the identity, and all else that changes the numbers."""

    @property
    def regions(self) -> RegionEncoder | None:
        """None if the model embeds whole pictures only."""

    def recognizes(self, identity: str) -> bool:
        """Whether a recorded identity names these weights."""

    def load(self) -> None:
        """Downloads, prepares and warms up now, where the first search would otherwise."""

    def embed_images(self, pictures: np.ndarray) -> np.ndarray:
        """(n, side, side, 3) RGB uint8 -> (n, width)."""

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """-> (n, width)."""

    def embed_query(self, query: str | bytes) -> np.ndarray:
        """A sentence, or the pixels of one picture -> (width,). It is asked for the same one often."""

    def token_ids(self, text: str) -> list[int]:
        """The sentence's own tokens, as many as the model reads, with no padding or end mark."""

    def token_embeddings(self, text: str) -> np.ndarray:
        """(L, width): a row of the frozen table for each of `token_ids`."""


def squares(across: int, centres: np.ndarray, side: float) -> np.ndarray:
    """(len(centres)², across²): how much of each patch lies in each square of a grid, measured in patches."""
    edges = np.arange(across + 1).clip(centres[:, None] - side / 2, centres[:, None] + side / 2)
    return np.kron(np.diff(edges), np.diff(edges)).astype(np.float32)
