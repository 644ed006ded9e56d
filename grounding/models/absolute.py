"""Absolute probabilities, for a video that may hold a thing never, once or many times. Ours.

The papers' scores only rank the spans of a video that holds the thing exactly once. Steps may differ in
length here, so overlaps are measured in seconds.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import one_hot, pad

from grounding.models.layers import feed_forward, length_mask
from grounding.models.network import Batch, Scores

HIT = 0.5
LEAST_IOU = 0.3
"""o_min of GMU's equation (24)."""
SPAN_WIDTH = 16
SPAN_WEIGHT = 12.0
"""Nearly all spans are plainly wrong, which makes their mean loss small beside that of the steps."""


@dataclass
class AbsoluteLogits:
    overlap: Tensor
    """(B, T, T) how well each span fits a true moment."""
    confidence: Tensor
    """(B, T, T) whether its IoU with one is a half or more."""
    start: Tensor
    end: Tensor
    inside: Tensor
    """(B, T) each."""
    presence: Tensor
    """(B,)"""
    real: Tensor
    """(B, T) false for padding."""

    @property
    def is_span(self) -> Tensor:
        return (self.real[:, :, None] & self.real[:, None, :]).triu()

    def scores(self) -> Scores:
        maps = {
            name: getattr(self, name).float().sigmoid() * self.is_span for name in ("overlap", "confidence")
        }
        curves = {
            name: getattr(self, name).float().sigmoid() * self.real for name in ("start", "end", "inside")
        }
        return Scores(maps["overlap"], maps, curves, self.presence.float().sigmoid())

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.edges is not None and batch.windows is not None and batch.present is not None
        edges, real = batch.edges, self.real
        seconds = edges.diff().clamp(min=1e-3)
        # (B, K, T + 1): how much of each true moment has passed at each edge.
        first, last = batch.windows[..., :1], batch.windows[..., 1:]
        passed = torch.minimum((edges[:, None] - first).clamp(min=0), last - first)
        shared = passed[:, :, None, 1:] - passed[:, :, :-1, None]
        union = (edges[:, None, 1:] - edges[:, :-1, None])[:, None] + (last - first)[..., None] - shared
        ious = (shared / union.clamp(min=1e-3)).amax(dim=1)
        inside = (passed.diff().sum(dim=1) / seconds).clamp(0, 1)

        def nearest(times: Tensor, choices: Tensor) -> Tensor:
            step = (choices[:, None] - times).abs().masked_fill(~real[:, None], torch.inf).argmin(dim=-1)
            return (one_hot(step, real.shape[1]) * (last > first)).amax(dim=1).float()

        def mean(logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
            weights = mask / mask.flatten(1).sum(dim=1).view(-1, *[1] * (mask.ndim - 1))
            return cross_entropy(logits.float(), labels, weights, reduction="sum") / len(logits)

        fit = ((ious - LEAST_IOU) / (1 - LEAST_IOU)).clamp(0, 1)  # (24)
        # The other terms weigh every span alike, but it is the best one that people see.
        chosen = (2 * self.overlap.float()).masked_fill(~self.is_span, -torch.inf).flatten(1).softmax(dim=1)
        expected = (chosen * fit.flatten(1)).sum(dim=1)
        return {
            "ranking": -(expected + 0.05).log()[fit.flatten(1).amax(dim=1) > 0].sum() / len(fit),
            "overlap": SPAN_WEIGHT * mean(self.overlap, fit, self.is_span),
            "confidence": SPAN_WEIGHT / 3 * mean(self.confidence, (ious >= HIT).float(), self.is_span),
            "boundary": mean(self.start, nearest(first, edges[:, :-1]), real)
            + mean(self.end, nearest(last, edges[:, 1:]), real),
            "inside": 2 * mean(self.inside, inside, real),
            "presence": cross_entropy(self.presence.float(), batch.present) / 2,
        }


class AbsoluteHead(nn.Module):
    """Judges each span by its boundaries, the steps within and around it, and the network's own maps."""

    def __init__(self, width: int, maps: int = 0, suggestions: int = 0) -> None:
        super().__init__()
        self.suggestions = suggestions
        self.inside = feed_forward(width, width, 1)
        self.presence = feed_forward(2 * width + 1, width, 1)
        self.opening, self.closing = (nn.Linear(width + 3, SPAN_WIDTH) for _ in range(2))
        self.within = nn.Linear(4 + maps + suggestions, SPAN_WIDTH, bias=False)
        self.judge = nn.Linear(SPAN_WIDTH, 2)
        nn.init.constant_(self.judge.bias, -4.0)

    def forward(
        self, batch: Batch, steps: Tensor, start: Tensor, end: Tensor, *maps: Tensor
    ) -> AbsoluteLogits:
        """Takes (B, T, d) features, the boundaries' (B, T) logits and any (B, T, T) logits."""
        assert batch.edges is not None
        real = length_mask(batch.steps, steps.shape[1])
        seconds = batch.edges.diff().clamp(min=1e-3) * real
        inside = self.inside(steps).squeeze(-1)
        masked = inside.masked_fill(~real, -12.0)
        attended = (masked.softmax(dim=1)[..., None] * steps).sum(dim=1)
        usual = (steps * real[..., None]).sum(dim=1) / batch.steps[:, None]
        presence = self.presence(torch.cat([attended, usual, masked.amax(dim=1, keepdim=True)], -1))

        def over_spans(values: Tensor) -> Tensor:
            totals = pad(values.cumsum(dim=1), (1, 0))
            return (totals[:, None, 1:] - totals[:, :-1, None]).clamp(min=1e-3)

        chance = masked.sigmoid()
        length, mass = over_spans(seconds), over_spans(chance * seconds)
        share = mass / (chance * seconds).sum(dim=1).clamp(min=1e-3)[:, None, None]
        # How many other moments start within the span: one that does so is really two.
        breaks = over_spans(start.sigmoid()) - start.sigmoid()[:, :, None]
        figures = [4 * mass / length, 4 * share, length.log(), 2 * breaks.clamp(0, 2), *maps]
        for suggested in (seconds * batch.visual[..., channel] for channel in range(self.suggestions)):
            shared = over_spans(suggested)
            figures.append(
                6 * shared / (length + suggested.sum(dim=1)[:, None, None] - shared).clamp(min=1e-3)
            )
        within = torch.stack(figures, -1)
        around = pad(masked, (1, 1), value=-6.0) / 3
        opening, closing = (
            layer(torch.cat([steps, torch.stack([logits / 3, masked / 3, beside], -1)], -1))
            for layer, logits, beside in (
                (self.opening, start, around[:, :-2]),
                (self.closing, end, around[:, 2:]),
            )
        )
        judged = self.judge(torch.relu(self.within(within) + opening[:, :, None] + closing[:, None]))
        return AbsoluteLogits(judged[..., 0], judged[..., 1], start, end, inside, presence.squeeze(-1), real)
