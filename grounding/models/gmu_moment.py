"""GMU's moment-level predictor (section 3.3): how likely each step is to be the start, or the end."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from grounding.models.gmu_config import GMUConfig
from grounding.models.layers import feed_forward


class ResBlock(nn.Module):
    """Local attention. (B, T, d) -> (B, T, d)"""

    def __init__(self, width: int, kernel: int, dilation: int) -> None:
        super().__init__()
        self.basic_block = nn.Sequential(
            nn.Conv1d(width, width, kernel, padding="same", dilation=dilation, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Conv1d(width, width, kernel, padding="same", dilation=dilation, bias=False),
            nn.BatchNorm1d(width),
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.basic_block(features.mT).mT)  # (9)


class NonLocalBlock(nn.Module):
    """Global attention. (B, T, d) -> (B, T, d)"""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))

    def forward(self, features: Tensor) -> Tensor:
        affinity = self.query(features) @ self.key(features).mT / features.shape[-1] ** 0.5
        return features + affinity.softmax(dim=-1) @ self.value(features)  # (10)


class MomentGenerator(nn.Module):
    """Pools the video into what its start and its end should look like."""

    def __init__(self, width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.attend = feed_forward(width, width, 1)
        self.start = feed_forward(width, width, width)
        self.end = feed_forward(width, width, width)
        self.masked_word = feed_forward(width, width, vocabulary_size)

    def forward(self, attended: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """f_o (B, T, d) -> f_start (B, d), f_end (B, d), log w_a (B, T), s_mask (B, vocabulary)"""
        log_weights = self.attend(attended).squeeze(-1).log_softmax(dim=-1)  # (11)
        pooled = (log_weights.exp()[..., None] * attended).sum(dim=1)  # (12)
        return self.start(pooled), self.end(pooled), log_weights, self.masked_word(pooled)  # (13), (14)


class Similarity(nn.Module):
    """Sim: (B, T, d) and (B, d) -> (B, T) logits."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = feed_forward(width, width, 1)

    def forward(self, steps: Tensor, target: Tensor) -> Tensor:
        product = functional.normalize(steps, dim=-1) * functional.normalize(target, dim=-1)[:, None]
        # The entries of a product of unit vectors are near 1 / d, too faint to learn from unscaled.
        return self.score(product * steps.shape[-1]).squeeze(-1)  # (8)


@dataclass
class MomentLogits:
    start: Tensor
    """(B, T)"""
    end: Tensor
    """(B, T)"""
    log_attention: Tensor
    """(B, T)"""
    masked_word: Tensor
    """(B, vocabulary)"""
    matched: Tensor
    """(B, T, d) the features in which the boundaries were looked for."""


class MomentPredictor(nn.Module):
    def __init__(self, config: GMUConfig) -> None:
        super().__init__()
        self.config = config
        dilations = [config.local_dilation**layer for layer in range(config.local_layers)]
        self.attention = nn.Sequential(
            *(ResBlock(config.width, config.local_kernel, dilation) for dilation in dilations),
            *(NonLocalBlock(config.width) for _ in range(config.global_layers)),
        )
        self.generator = MomentGenerator(config.width, config.vocabulary_size)
        self.start_similarity = Similarity(config.width)
        self.end_similarity = Similarity(config.width)

    def forward(self, video: Tensor, query: Tensor) -> MomentLogits:
        """Takes V_f (B, T, d) and s (B, d)."""
        attended = self.attention(video * query[:, None])  # (2), (3)
        start, end, log_attention, masked_word = self.generator(attended)  # (4)
        if not self.config.generation_guided:
            start = end = query
        if self.config.match_attended:
            video = video + attended
        return MomentLogits(
            start=self.start_similarity(video, start),  # (5)
            end=self.end_similarity(video, end),  # (6)
            log_attention=log_attention,
            masked_word=masked_word,
            matched=video,
        )
