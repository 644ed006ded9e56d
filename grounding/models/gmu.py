"""GMU: Cheng, Wu, Shen, Lin and Yang, "Generation-Guided Multi-Level Unified Network for Video Grounding".

Numbers in brackets are the paper's equations. docs/papers.md lists where its text needed interpreting.
"""

import torch
from torch import Tensor, nn

from grounding.models.absolute import AbsoluteHead, AbsoluteLogits
from grounding.models.gmu_clip import ClipPredictor
from grounding.models.gmu_config import GMUConfig
from grounding.models.gmu_losses import attention_loss, boundary_loss, clip_loss, masked_word_loss
from grounding.models.gmu_moment import MomentLogits, MomentPredictor
from grounding.models.layers import BiLSTM, QueryDropout, WordVectors, sinusoids
from grounding.models.network import Batch, Network, Scores


class SemanticEncoder(nn.Module):
    """The query -> s (B, d)"""

    def __init__(self, config: GMUConfig) -> None:
        super().__init__()
        self.word_vectors = WordVectors(config)
        self.mask_token = nn.Parameter(torch.zeros(config.word_width))
        self.lstm = BiLSTM(config.word_width, config.width)
        self.query_dropout = QueryDropout(config, torch.ones(config.width))

    def forward(self, batch: Batch, masked: Tensor | None) -> Tensor:
        """`masked` is (B, L), true at the words to hide."""
        words = self.word_vectors(batch)
        if masked is not None:
            words = torch.where(masked[..., None], self.mask_token, words)
        return self.query_dropout(self.lstm.summarize(words, batch.token_counts))


class VisualBase(nn.Module):
    """V_o -> V_f (B, T, d). The paper has no subtitles; given any, they join the visual features."""

    def __init__(self, config: GMUConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.dropout)
        self.base = nn.Linear(config.visual_width + config.subtitle_width, config.width)
        # Learned, but from a smooth start, in which neighbouring steps are already alike.
        waves = sinusoids(config.steps, config.width, slowest=config.steps)
        self.position = nn.Parameter(waves) if config.position_embedding else 0.0

    def forward(self, batch: Batch) -> Tensor:
        features = batch.visual if batch.subtitles is None else torch.cat([batch.visual, batch.subtitles], -1)
        return torch.relu(self.base(self.dropout(features)) + self.position)  # (1)


class Encoders(nn.Module):
    def __init__(self, config: GMUConfig) -> None:
        super().__init__()
        self.visual = VisualBase(config)
        self.semantic = SemanticEncoder(config)

    def forward(self, batch: Batch, masked: Tensor | None) -> tuple[Tensor, Tensor]:
        return self.visual(batch), self.semantic(batch, masked)


def choose_masked(batch: Batch) -> Tensor:
    """(B, L), true at one random word of each query."""
    chosen = (torch.rand(len(batch.words), device=batch.words.device) * batch.token_counts).long()
    return torch.arange(batch.words.shape[1], device=chosen.device) == chosen[:, None]


class GMU(Network):
    config: GMUConfig

    def __init__(self, config: GMUConfig) -> None:
        super().__init__()
        self.config, self.grid = config, config.steps
        self.encoders = Encoders(config)
        self.clip_encoders = None if config.shared_encoders else Encoders(config)
        self.moment_level = None if config.levels == "clip" else MomentPredictor(config)
        self.clip_level = None if config.levels == "moment" else ClipPredictor(config)
        self.head = AbsoluteHead(config.width, 1, config.suggestions) if config.absolute else None

    def logits(self, batch: Batch, masked: Tensor | None = None) -> tuple[MomentLogits | None, Tensor | None]:
        encoded = self.encoders(batch, masked)
        moment = self.moment_level(*encoded) if self.moment_level else None
        if self.clip_encoders:
            encoded = self.clip_encoders(batch, None)
        if self.head and moment:  # A span cannot be judged by itself without having seen its neighbours.
            encoded = moment.matched, encoded[1]
        return moment, self.clip_level(*encoded) if self.clip_level else None

    def absolute_logits(self, batch: Batch) -> AbsoluteLogits:
        moment, clip = self.logits(batch)
        assert self.head and moment and clip is not None
        return self.head(batch, moment.matched, moment.start, moment.end, clip)

    def forward(self, batch: Batch) -> Scores:
        if self.head:
            return self.absolute_logits(batch.padded(self.config.steps)).scores()
        moment, clip = self.logits(batch)
        maps, curves = {}, {}
        if moment is not None:
            start, end = moment.start.float().sigmoid(), moment.end.float().sigmoid()
            maps["moment"] = (start[:, :, None] * end[:, None, :]).sqrt().triu()  # (7)
            curves = {"start": start, "end": end, "attention": moment.log_attention.float().exp()}
        if clip is not None and self.clip_level:
            maps["clip"] = clip.float().sigmoid() * self.clip_level.proposals.candidates
            curves = curves or {"start": maps["clip"].amax(dim=2), "end": maps["clip"].amax(dim=1)}
        level = self.config.levels
        if level == "fusion":
            maps["fusion"] = maps["moment"] * maps["clip"]
            level = self.config.answer_with
        return Scores(maps[level] ** self.config.sharpness, maps, curves)

    def losses(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        if self.head:
            batch = batch.padded(self.config.steps)
            return self.absolute_logits(batch).losses(batch)
        assert batch.spans is not None
        config, spans = self.config, batch.spans
        masked = choose_masked(batch) if config.masked_word_weight and self.moment_level else None
        moment, clip = self.logits(batch, masked)
        terms = {}  # (21)
        if moment is not None:
            located = boundary_loss(moment.start, spans[:, 0]) + boundary_loss(
                moment.end, spans[:, 1]
            )  # (22)
            terms["boundary"] = config.boundary_weight * located
            terms["attention"] = config.attention_weight * attention_loss(moment.log_attention, spans)
            if masked is not None:
                hidden = (batch.words * masked).sum(dim=1)
                terms["masked word"] = config.masked_word_weight * masked_word_loss(
                    moment.masked_word, hidden
                )
        if clip is not None and self.clip_level:
            late = config.late_after is not None and epoch >= config.late_after
            weight = config.late_clip_weight if late else config.clip_weight
            candidates = self.clip_level.proposals.candidates
            terms["clip"] = weight * clip_loss(clip, spans, candidates, config.min_iou, config.max_iou)
        return terms
