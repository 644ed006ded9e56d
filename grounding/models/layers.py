"""Blocks that both networks use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from grounding.models.network import Batch


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The settings that both networks have. Training takes the first four from the data."""

    visual_width: int = 0
    subtitle_width: int = 0
    """0 where there are no subtitles."""
    token_width: int = 0
    """0 learns a vector for each word of the vocabulary, in place of reading frozen ones."""
    vocabulary_size: int = 1
    word_width: int = 300
    """What each token is projected to before the query encoder."""
    dropout: float = 0.0
    query_dropout: float = 0.0
    """Above 0, the encoded query is added to a learned constant, and left out this often in training."""
    use_query: bool = True
    """False zeroes the encoded query, which leaves that constant."""
    absolute: bool = False
    """Learns from videos with none, one or many true moments, and gives absolute probabilities. Ours."""
    suggestions: int = 0
    """If absolute: how many of the first visual channels each mark a span, which others are compared with."""

    def __post_init__(self) -> None:
        self.require("word_width", lambda width: width > 0, "above 0")
        self.require("dropout query_dropout", lambda rate: 0 <= rate <= 1, "from 0 to 1")

    def require(self, names: str, holds: Callable[[Any], bool], description: str) -> None:
        for name in names.split():
            if not holds(getattr(self, name)):
                raise ValueError(f"{name} must be {description}")


def length_mask(lengths: Tensor, size: int) -> Tensor:
    """(B,) -> (B, size), true before each length."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def reverse(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Reverses each row of (B, T, width) within its length, so that padding stays behind."""
    positions = torch.arange(sequences.shape[1], device=sequences.device)
    mirrored = torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)
    return sequences.gather(1, mirrored[..., None].expand_as(sequences))


def sinusoids(steps: int, width: int, slowest: float = 1000) -> Tensor:
    """(T, width) waves along time, which take from 1 to `slowest` steps to turn by a radian."""
    angles = torch.arange(steps)[:, None] * torch.logspace(0, -1, width // 2, base=slowest)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class BiLSTM(nn.Module):
    """(B, T, width) -> (B, T, hidden). Unpacked, since packed sequences miss the CPU's fast kernel."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, hidden // 2, batch_first=True)
        self.backwards = nn.LSTM(width, hidden // 2, batch_first=True)

    def forward(self, sequences: Tensor, lengths: Tensor) -> Tensor:
        backwards = reverse(self.backwards(reverse(sequences, lengths))[0], lengths)
        return torch.cat([self.forwards(sequences)[0], backwards], dim=-1)

    def summarize(self, sequences: Tensor, lengths: Tensor) -> Tensor:
        """(B, hidden): the state in which each direction ends."""
        forwards, backwards = self(sequences, lengths).chunk(2, dim=-1)
        return torch.cat([forwards[torch.arange(len(lengths)), lengths - 1], backwards[:, 0]], dim=-1)


class WordVectors(nn.Module):
    """A batch's queries -> (B, L, word width)."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.learned = config.token_width == 0
        self.embed = (
            nn.Embedding(config.vocabulary_size, config.word_width)
            if self.learned
            else nn.Sequential(
                nn.LayerNorm(config.token_width, elementwise_affine=False),
                nn.Linear(config.token_width, config.word_width),
            )
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, batch: Batch) -> Tensor:
        return self.dropout(self.embed(batch.words if self.learned else batch.tokens))


class QueryDropout(nn.Module):
    """Teaches a network to answer from the evidence alone, and to take the query's wording as a hint."""

    def __init__(self, config: NetworkConfig, constant: Tensor) -> None:
        super().__init__()
        self.rate, self.use_query = config.query_dropout, config.use_query
        self.constant = nn.Parameter(constant) if self.rate else 0.0

    def forward(self, encoded: Tensor) -> Tensor:
        """(B, *constant's shape) -> the same."""
        kept = encoded.new_full((len(encoded),) + (1,) * (encoded.ndim - 1), float(self.use_query))
        if self.training and self.rate:
            kept = kept * (torch.rand_like(kept) >= self.rate)
        return self.constant + kept * encoded


def feed_forward(width: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
