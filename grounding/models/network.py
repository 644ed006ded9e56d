"""What GMU and PEARL have in common: their input, their output and how they are called."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import pad


@dataclass
class Batch:
    """B queries of up to L tokens, each with a video of up to T steps, padded with zeros."""

    visual: Tensor
    """(B, T, visual width)"""
    steps: Tensor
    """(B,) the true length of each video."""
    tokens: Tensor
    """(B, L, token width) frozen token features."""
    words: Tensor
    """(B, L) indices into the training vocabulary, 0 for a word outside it."""
    token_counts: Tensor
    """(B,) the true length of each query."""
    subtitles: Tensor | None = None
    """(B, T, subtitle width)"""
    spans: Tensor | None = None
    """(B, 2) the true start and end in steps, where step i covers [i, i + 1). For training."""
    edges: Tensor | None = None
    """(B, T + 1) the seconds between the steps, for a network with absolute probabilities."""
    windows: Tensor | None = None
    """(B, K, 2) every true moment in seconds, padded with empty ones. For training such a network."""
    present: Tensor | None = None
    """(B,) whether the video holds the thing, here or elsewhere. Likewise."""

    def padded(self, steps: int) -> "Batch":
        assert self.edges is not None and self.subtitles is None
        more = steps - self.visual.shape[1]
        return replace(self, visual=pad(self.visual, (0, 0, 0, more)), edges=pad(self.edges, (0, more)))


@dataclass
class Scores:
    spans: Tensor
    """(B, T, T) row i, column j scores steps i to j inclusive: at least 0, and 0 where there is no span."""
    maps: dict[str, Tensor]
    """(B, T, T) each, for the inspector."""
    curves: dict[str, Tensor]
    """(B, T) each; always has "start" and "end"."""
    presence: Tensor | None = None
    """(B,) the probability that the video holds the thing. With it come the map "confidence" and the curve
    "inside", and no score is relative to the others."""


class Network(nn.Module, ABC):
    config: Any
    """The dataclass of settings that it was built from."""
    grid: int | None = None
    """The number of steps that every video must be resampled to, if the network needs one."""

    @abstractmethod
    def forward(self, batch: Batch) -> Scores:
        """Scores every span."""

    @abstractmethod
    def losses(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        """The weighted terms of the training loss, by name."""
