"""The "seen" evidence: for each time step, how well the picture fits the query and how the scene changes.

It holds likenesses only, so what a network learns from it carries over to any subject.
"""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from extractors.encoders.picture import PictureEncoder
from extractors.vectors import unit
from grounding.query import Query
from grounding.search.heatmap import warmth
from grounding.search.seen.footage import SCALE, Footage, variety
from grounding.vocabulary import Vocabulary

SIDE_CELLS = 4
PICTURE_COSINES, PICTURE_LOGITS = (0.3, 0.55, 0.75, 1.0), (-4, 2, 11, 22)
"""Two pictures are far more alike than a picture and a sentence. This puts them on a sentence's scale."""
TYPICAL_BANK_SCORE = 5.0


@dataclass(frozen=True)
class EncodedQuery:
    """A query as the networks take it."""

    embedding: np.ndarray
    """(width,) in the encoder's joint space."""
    tokens: np.ndarray
    """(L, width) its frozen token embeddings."""
    words: np.ndarray
    """(L,) its places in the training vocabulary."""
    is_picture: bool = False

    @classmethod
    def sentence(
        cls, text: str, embedding: np.ndarray, encoder: PictureEncoder, vocabulary: Vocabulary
    ) -> "EncodedQuery":
        text = text if encoder.token_ids(text) else "?"
        return cls(
            embedding, encoder.token_embeddings(text), vocabulary.indices(map(str, encoder.token_ids(text)))
        )

    @classmethod
    def of(cls, query: Query, encoder: PictureEncoder, vocabulary: Vocabulary) -> "EncodedQuery":
        if query.picture is None:
            return cls.sentence(query.text, encoder.embed_query(query.text), encoder, vocabulary)
        square = np.asarray(
            Image.fromarray(query.picture).resize((encoder.side, encoder.side), Image.Resampling.BILINEAR)
        )
        embedding = encoder.embed_query(square.tobytes())
        return replace(cls.sentence("this", embedding, encoder, vocabulary), is_picture=True)

    def logits(self, embeddings: np.ndarray) -> np.ndarray:
        cosines = embeddings @ self.embedding
        return np.interp(cosines, PICTURE_COSINES, PICTURE_LOGITS) if self.is_picture else SCALE * cosines


class SeenEvidence:
    """One query against the footage."""

    def __init__(self, footage: Footage, wanted: EncodedQuery) -> None:
        self.footage, self.wanted = footage, wanted
        self.logits = (
            wanted.logits(footage.embeddings) if wanted.is_picture else footage.logits(wanted.embedding)
        )
        self.match = self.logits - (TYPICAL_BANK_SCORE if wanted.is_picture else footage.bank_score)
        """(N,) how far the query beats sentences in general, on a scale that holds across videos."""
        self.fit = (self.logits + self.match) / 2
        self.usual_fit = np.median(self.fit)

    def evidence(self, edges: np.ndarray) -> np.ndarray:
        """(T, width) for the T cells between `edges`, which may be of any length and cover any stretch."""
        footage, rows = self.footage, self.footage.rows(edges[0], edges[-1])
        embeddings, logits, match, fit = (
            footage.embeddings[rows],
            self.logits[rows],
            self.match[rows],
            self.fit[rows],
        )
        focus = np.exp((fit - fit.max()) / (0.5 * fit.std() + 0.1))
        focus /= focus.sum()
        own = unit(embeddings - embeddings.mean(axis=0))
        echo, own_echo = embeddings @ unit(focus @ embeddings), own @ unit(focus @ own)
        curves = np.column_stack(
            [
                standardize(logits),
                standardize(match),
                own_echo,
                4 * (echo - 0.8),
                (logits - logits.mean()) / 5,
                (match - match.mean()) / 5,
                match / 8,
                (logits - 6) / 8,
                np.exp((fit - fit.max()) / 2),
                standardize(footage.liveliness[rows]),
            ]
        )
        cells = footage.average(curves, rows, edges)
        breaks = footage.breaks(rows, edges)
        seconds = np.diff(edges)
        overall = [fit.std() / 4, 4 * variety(embeddings), np.log(seconds.mean()) / 2]
        ends = np.zeros((len(cells), 2))
        ends[0, 0], ends[-1, 1] = 1, 1
        return np.column_stack(
            [
                cells,
                *sides(cells[:, :4]),
                breaks[:-1],
                breaks[1:],
                ends,
                np.broadcast_to(overall, (len(cells), len(overall))),
            ]
        ).astype(np.float32)


def seen_lane(seen: SeenEvidence, edges: np.ndarray, presence: float) -> np.ndarray:
    """From 0 to 1 between each pair of edges: the picture's fit, at best as warm as the presence allows."""
    footage = seen.footage
    relative = np.exp((seen.fit - seen.fit.max()) / np.clip(seen.fit.std(), 1, 3))
    centres = (footage.borders[:-1] + footage.borders[1:]) / 2
    return warmth(presence) * np.interp((edges[:-1] + edges[1:]) / 2, centres, relative)


def mirror(evidence: np.ndarray) -> np.ndarray:
    """The evidence that the same video would give if it played backwards."""
    cells, before, after, opens, closes, first, last, overall = np.split(
        evidence[::-1], np.cumsum([10, 4, 4, 6, 6, 1, 1]), axis=1
    )
    return np.hstack([cells, after, before, closes, opens, last, first, overall])


def standardize(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 0.05)


def sides(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means of the few cells before each cell, and of those after it."""
    padded = np.pad(cells, [(SIDE_CELLS, SIDE_CELLS), (0, 0)])
    means = np.lib.stride_tricks.sliding_window_view(padded, SIDE_CELLS, axis=0).mean(axis=-1)
    return means[: len(cells)], means[-len(cells) :]
