"""How the `open` PEARL is fed and read."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from extractors.encoders.sentences import Sentences
from grounding.example import Example
from grounding.models.network import Batch, Network, Scores
from grounding.search.said.evidence import SaidEvidence
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.inputs import SeenInputs
from grounding.search.seen.query import EncodedQuery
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

    def example(self, edges: np.ndarray, inputs: SeenInputs, truth: np.ndarray | None = None) -> Example:
        """Of the words, and of the pictures or zeros for them. `truth` is (1, 2) seconds."""
        assert self.said
        blank = np.zeros((len(edges) - 1, len(inputs.channels)), np.float32)
        visual, words = inputs.evidence(self.seen, edges) if self.seen else blank, self.said.evidence(edges)
        example = Example(visual, self.tokens, np.zeros(len(self.tokens), int), words, edges=edges - edges[0])
        if truth is None:
            return example
        return replace(example, span=in_cells(truth[0], edges), windows=truth - edges[0])


def without_words(example: Example, width: int) -> Example:
    """An example for GMU, as one that can share a batch with those that have words."""
    return replace(example, subtitles=np.zeros((len(example.visual), width), np.float32))


def query_tokens(sentences: Sentences, text: str) -> np.ndarray:
    """From the sentence model's table, since a search of words alone never downloads the other."""
    return sentences.token_embeddings(text)[:MOST_TOKENS]


def with_pearl_tokens(query: EncodedQuery, sentences: Sentences, text: str) -> EncodedQuery:
    tokens = query_tokens(sentences, "this" if query.is_picture else text)
    return replace(query, tokens=tokens, words=np.zeros(len(tokens), int))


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

    def forward(self, batch: Batch) -> Scores:
        if batch.subtitles is None:
            blank = batch.visual.new_zeros(*batch.visual.shape[:2], self.config.subtitle_width)
            batch = replace(batch, subtitles=blank)
        scores = self.pearl(batch)
        if scores.presence is not None:
            return scores
        spans = pair_boundaries(scores.curves["start"], scores.curves["end"])
        return Scores(spans, scores.maps | {"paired": spans}, scores.curves)

    def losses(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        return self.pearl.losses(batch, epoch)
