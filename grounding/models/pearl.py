"""PEARL: Zhang and Radke, "Natural Language Video Moment Localization Through Query-Controlled
Temporal Convolution", WACV 2022.

Numbers in brackets are the paper's equations. docs/papers.md lists where its text needed interpreting.
An axis of size 2 is start and end; the branches are the picture and, if there are any, the subtitles.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from grounding.models.absolute import AbsoluteHead, AbsoluteLogits
from grounding.models.layers import BiLSTM, QueryDropout, WordVectors, feed_forward, length_mask, reverse
from grounding.models.network import Batch, Network, Scores
from grounding.models.pearl_config import PEARLConfig
from grounding.models.pearl_encoders import ENCODERS

BRANCHES = ("visual", "subtitle")
BOUNDARIES = ("start", "end")
LEAST_LOGIT = -30.0
ABSOLUTE_WEIGHT = 2.0
"""Brings the absolute losses to about the size of equation (3)."""


class ElementGenerators(nn.Module):
    """n separate BiLSTMs that read one query in step, which is far quicker than one after another."""

    def __init__(self, count: int, word_width: int, width: int) -> None:
        super().__init__()
        hidden = width // 2
        self.input_weights, self.state_weights, self.bias = (
            nn.Parameter(torch.empty(2, count, rows, 4 * hidden).uniform_(-(hidden**-0.5), hidden**-0.5))
            for rows in (word_width, hidden, 1)
        )

    def forward(self, words: Tensor, counts: Tensor) -> Tensor:
        """(B, L, d_q) -> (B, n, d_f): each generator's last state in both directions."""
        directions = torch.stack([words, reverse(words, counts)])
        inputs = torch.einsum("rblw,rnwg->lrnbg", directions, self.input_weights) + self.bias
        state = cell = torch.zeros_like(inputs[0].chunk(4, dim=-1)[0])
        for word, real in zip(inputs, length_mask(counts, len(inputs)).T, strict=True):
            admit, keep, candidate, emit = (word + state @ self.state_weights).chunk(4, dim=-1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            state = torch.where(real[:, None], emit.sigmoid() * cell.tanh(), state)
        return state.permute(2, 1, 0, 3).flatten(2)


class PerceptionAndAbstraction(nn.Module):
    """The query -> its filters, (B, branches, 2, k, d_f). PEARL-single has one for both boundaries."""

    def __init__(self, branches: int, config: PEARLConfig) -> None:
        super().__init__()
        self.shape = (branches, 1 if config.filters == "single" else 2, config.kernel)
        self.generators = ElementGenerators(torch.Size(self.shape).numel(), config.word_width, config.width)

    def forward(self, words: Tensor, counts: Tensor) -> Tensor:
        return self.generators(words, counts).unflatten(1, self.shape)


class PooledQuery(nn.Module):
    """RL's stand-in: one vector for each branch, which makes a filter one step wide."""

    def __init__(self, branches: int, config: PEARLConfig) -> None:
        super().__init__()
        self.shape = (branches, 1, 1)
        self.lstm = BiLSTM(config.word_width, config.width)
        self.attend = nn.Linear(config.width, branches, bias=False)

    def forward(self, words: Tensor, counts: Tensor) -> Tensor:
        encoded = self.lstm(words, counts)
        padding = ~length_mask(counts, words.shape[1])[..., None]
        weights = self.attend(encoded).masked_fill(padding, -torch.inf).softmax(dim=1)
        return (weights.mT @ encoded).unflatten(1, self.shape)


def respond(filters: Tensor, contexts: Tensor) -> Tensor:
    """Convolves (B, branches, T, d) with (B, branches, 2, k, d) -> (B, branches, 2, T)."""
    kernel, steps = filters.shape[-2], contexts.shape[-2]
    products = torch.einsum("bcekd,bctd->kbcet", filters, contexts)
    padded = functional.pad(products, (kernel - 1 - kernel // 2, kernel // 2))
    # Element j meets step i - j + k / 2: the filter is flipped, as in signal processing.
    shifted = [element.narrow(-1, kernel - 1 - j, steps) for j, element in enumerate(padded)]
    return torch.stack(shifted).sum(dim=0)  # (1), (2)


class Localization(nn.Module):
    """One boundary's responses (B, T, branches) -> (B, T) logits."""

    def __init__(self, branches: int, config: PEARLConfig) -> None:
        super().__init__()
        hidden = config.blender_width
        self.averages = config.fusion in ("add", "add_dense")
        self.blender = BiLSTM(branches, hidden) if config.fusion == "lstm" else None
        self.localizer: nn.Module = nn.Identity()
        if self.blender:
            self.localizer = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, 1))
        elif config.fusion != "add":
            self.localizer = feed_forward(1 if self.averages else branches, hidden, 1)

    def forward(self, responses: Tensor, steps: Tensor) -> Tensor:
        if self.averages:
            responses = responses.mean(dim=-1, keepdim=True)
        if self.blender:
            responses = self.blender(responses, steps)
        return self.localizer(responses).squeeze(-1)


def boundary_labels(spans: Tensor, steps: Tensor, size: int, blur: float) -> Tensor:
    """(B, 2, T) distributions at the span's first and last step, after rounding it to whole steps."""
    first = (spans[:, 0] + 0.5).floor().clamp(min=0).minimum(steps - 1)
    last = (spans[:, 1] - 0.5).floor().maximum(first).minimum(steps - 1)
    distances = torch.arange(size, device=spans.device) - torch.stack([first, last], dim=1)[..., None]
    spread = (blur * (last + 1 - first)).clamp(min=0.01)[:, None, None]
    bumps = torch.exp(-0.5 * (distances / spread) ** 2) * length_mask(steps, size)[:, None]
    return bumps / bumps.sum(dim=-1, keepdim=True)


class PEARL(Network):
    config: PEARLConfig

    def __init__(self, config: PEARLConfig) -> None:
        super().__init__()
        self.config = config
        widths = [config.visual_width] + ([config.subtitle_width] if config.subtitle_width else [])
        self.word_vectors = WordVectors(config)
        self.pre_encoder = ENCODERS[config.encoder](widths, config)
        self.filters = (PooledQuery if config.filters == "pooled" else PerceptionAndAbstraction)(
            len(widths), config
        )
        self.query_dropout = QueryDropout(config, 0.5 * torch.randn(*self.filters.shape, config.width))
        self.localizations = nn.ModuleList(Localization(len(widths), config) for _ in BOUNDARIES)
        self.head = AbsoluteHead(config.width, 0, config.suggestions) if config.absolute else None

    def logits(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The boundaries' logits (B, 2, T), the responses (B, branches, 2, T) and the encoded branches."""
        real = length_mask(batch.steps, batch.visual.shape[1])
        branches = [batch.visual] if batch.subtitles is None else [batch.visual, batch.subtitles]
        contexts = self.pre_encoder(branches, real) * real[:, None, :, None]
        filters = self.query_dropout(self.filters(self.word_vectors(batch), batch.token_counts))
        # Scaled as attention is, or wide filters would saturate the blender.
        responses = respond(filters, contexts).expand(-1, -1, 2, -1) / filters.shape[-2:].numel() ** 0.5
        logits = [
            localize(response.mT, batch.steps)
            for localize, response in zip(self.localizations, responses.unbind(dim=2), strict=True)
        ]
        boundaries = torch.stack(logits, dim=1).float().masked_fill(~real[:, None], -1e9)
        return boundaries, responses.float(), contexts

    def absolute_rows(self, batch: Batch) -> Tensor:
        """(B,) the rows that the absolute head answers: those whose subtitle branch is blank."""
        rows = torch.full_like(batch.steps, self.config.absolute, dtype=torch.bool)
        return rows if batch.subtitles is None else rows & ~batch.subtitles.flatten(1).any(dim=1)

    def absolute_logits(self, batch: Batch, logits: Tensor, contexts: Tensor) -> AbsoluteLogits:
        assert self.head
        start, end = logits.clamp(min=LEAST_LOGIT).unbind(dim=1)
        return self.head(batch, contexts[:, 0], start, end)

    def forward(self, batch: Batch) -> Scores:
        logits, responses, contexts = self.logits(batch)
        start, end = logits.softmax(dim=-1).unbind(dim=1)
        spans = (start[:, :, None] * end[:, None, :]).triu()
        scores, rows = (
            Scores(spans, {"joint": spans}, {"start": start, "end": end}),
            self.absolute_rows(batch),
        )
        if rows.any():
            absolute = self.absolute_logits(batch, logits, contexts).scores()
            mixed = torch.where(rows[:, None, None], absolute.spans, spans)
            scores = absolute if rows.all() else replace(scores, spans=mixed)
        for branch, pair in zip(BRANCHES, responses.unbind(dim=1), strict=False):
            scores.curves |= {f"{branch} {name}": pair[:, index] for index, name in enumerate(BOUNDARIES)}
        return scores

    def losses(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        assert batch.spans is not None
        (logits, _, contexts), rows = self.logits(batch), self.absolute_rows(batch)
        labels = boundary_labels(batch.spans, batch.steps, logits.shape[-1], self.config.boundary_blur)
        entropies = -(labels * logits.log_softmax(dim=-1)).sum(dim=-1)  # (3)
        terms = dict(zip(BOUNDARIES, (entropies * ~rows[:, None]).mean(dim=0), strict=True))
        if self.head:
            terms["absolute"] = logits.new_zeros(())
        if rows.any():
            own = Batch(**{name: values[rows] for name, values in vars(batch).items() if values is not None})
            losses = self.absolute_logits(own, logits[rows], contexts[rows]).losses(own)
            terms["absolute"] = ABSOLUTE_WEIGHT * rows.float().mean() * sum(losses.values())
        return terms
