"""How the `open` PEARL is fed and read."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from extractors.encoders.sentences import Sentences
from grounding.example import Example
from grounding.models.network import Batch, Network, Scores
from grounding.search.said.evidence import SaidEvidence
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence
from grounding.spans import in_cells

MOST_TOKENS = 10
"""How a query opens shows what kind it is; all its words are in the evidence."""
STRAY_MASS = 0.02


@dataclass(frozen=True)
class Evidence:
    """One query against what a video has: words, pictures or both."""

    duration: float
    tokens: np.ndarray
    said: SaidEvidence | None = None
    seen: SeenEvidence | None = None

    def example(
        self, edges: np.ndarray, widths: tuple[int, int], span: tuple[float, float] | None = None
    ) -> Example:
        """A branch that is absent is all zeros."""
        visual, subtitles = (
            branch.evidence(edges) if branch else np.zeros((len(edges) - 1, width), np.float32)
            for branch, width in zip((self.seen, self.said), widths, strict=True)
        )
        steps = None if span is None else in_cells(span, edges)
        return Example(visual, self.tokens, np.zeros(len(self.tokens), int), subtitles, steps)


def query_tokens(sentences: Sentences, text: str) -> np.ndarray:
    """From the sentence model's table, since a search of words alone never downloads the other."""
    return sentences.token_embeddings(text)[:MOST_TOKENS]


def wanted_by_pearl(wanted: EncodedQuery, sentences: Sentences, text: str) -> EncodedQuery:
    tokens = query_tokens(sentences, text)
    return replace(wanted, tokens=tokens, words=np.zeros(len(tokens), int))


def pair_boundaries(start: Tensor, end: Tensor) -> Tensor:
    """(B, T) distributions of the start and of the end -> (B, T, T) over spans.

    Their product would join the start of one likely place to the end of another. Here a span that has started
    ends at each step with the share of all open spans that end there.
    """
    open_mass = start.cumsum(dim=1) - end.cumsum(dim=1) + end
    ending = end / torch.maximum(open_mass, end + STRAY_MASS)
    going_on = torch.log1p(-ending)
    before = going_on.cumsum(dim=1) - going_on
    lasting = (before[:, None, :] - before[:, :, None]).clamp(max=0).exp()
    return (start[:, :, None] * lasting * ending[:, None, :]).triu()


class PairedPEARL(Network):
    """PEARL with its boundaries paired, which takes a batch with no subtitles as GMU does."""

    def __init__(self, pearl: Network) -> None:
        super().__init__()
        self.pearl, self.config = pearl, pearl.config
        self.widths = (self.config.visual_width, self.config.subtitle_width)

    def forward(self, batch: Batch) -> Scores:
        if batch.subtitles is None:
            batch = replace(batch, subtitles=batch.visual.new_zeros(*batch.visual.shape[:2], self.widths[1]))
        scores = self.pearl(batch)
        spans = pair_boundaries(scores.curves["start"], scores.curves["end"])
        return Scores(spans, scores.maps | {"paired": spans}, scores.curves)

    def losses(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        return self.pearl.losses(batch, epoch)
