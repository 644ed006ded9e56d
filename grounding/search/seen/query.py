"""A query as the picture search takes it."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from extractors.encoders.picture import PictureEncoder
from extractors.vectors import unit
from grounding.query import Query
from grounding.vocabulary import Vocabulary

PICTURE_COSINES, PICTURE_AS_SENTENCE = (0.3, 0.55, 0.75, 1.0), (-0.04, 0.02, 0.11, 0.22)
"""Two pictures are far more alike than a picture and a sentence. This puts them on a sentence's scale."""


@dataclass(frozen=True)
class EncodedQuery:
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
        words = vocabulary.indices(map(str, encoder.token_ids(text)))
        return cls(embedding, encoder.token_embeddings(text), words)

    @classmethod
    def picture(
        cls, embedding: np.ndarray, encoder: PictureEncoder, vocabulary: Vocabulary
    ) -> "EncodedQuery":
        return replace(cls.sentence("this", embedding, encoder, vocabulary), is_picture=True)

    @classmethod
    def of(cls, query: Query, encoder: PictureEncoder, vocabulary: Vocabulary) -> "EncodedQuery":
        if query.picture is None:
            pieces = [encoder.embed_query(piece) for piece in readable_pieces(query.text, encoder)]
            return cls.sentence(query.text, unit(np.mean(pieces, axis=0)), encoder, vocabulary)
        square = Image.fromarray(query.picture).resize((encoder.side,) * 2, Image.Resampling.BILINEAR)
        return cls.picture(encoder.embed_query(square.tobytes()), encoder, vocabulary)

    def cosines(self, embeddings: np.ndarray) -> np.ndarray:
        cosines = embeddings @ self.embedding
        return np.interp(cosines, PICTURE_COSINES, PICTURE_AS_SENTENCE) if self.is_picture else cosines


def readable_pieces(text: str, encoder: PictureEncoder) -> list[str]:
    """The text, halved until the encoder reads each piece to its end."""
    if len(text) < 2 or len(encoder.token_ids(f"{text} end")) > len(encoder.token_ids(text)):
        return [text]
    middle = len(text) // 2
    middle = space if (space := text.find(" ", middle)) in range(middle, middle + 20) else middle
    return readable_pieces(text[:middle], encoder) + readable_pieces(text[middle:].lstrip(), encoder)
