"""Where in a frame a query matches: the encoder's own pooling, run on each small region of its patches."""

import numpy as np

from extractors.encoders.picture import PictureEncoder, squares
from extractors.errors import ModelError
from extractors.media.frames import read_frames
from extractors.media.probe import Media
from grounding.query import Query
from grounding.search.seen.query import EncodedQuery
from grounding.vocabulary import Vocabulary

POOLED_PATCHES = 3
"""Along a side. A patch alone says little, so each is pooled with its neighbours."""
LOGIT_SCALE = 100.0
SPREAD = 3.0
"""In logits: how far below the best a region is when it has about a third of the heat."""
EVEN_ODDS, DOUBT = 8.2, 2.0
"""In logits: a logistic fit of whether a caption is the frame's own to its best region, on training clips."""


def locate(encoder: PictureEncoder, media: Media, query: Query, seconds: float) -> np.ndarray:
    picture = read_frames(media, [seconds], (encoder.side, encoder.side))[0]
    return heat_in(embed_regions(encoder, picture), EncodedQuery.of(query, encoder, Vocabulary([])))


def embed_regions(encoder: PictureEncoder, picture: np.ndarray) -> np.ndarray:
    """(side, side, 3) -> (across, across, width): the region around each patch."""
    if not (regions := encoder.regions):
        raise ModelError("This picture encoder cannot say where in a frame a match is; use another.")
    across = regions.across
    around = squares(across, np.arange(across) + 0.5, POOLED_PATCHES)
    return regions.pool_regions(regions.tokens(picture[None])[0], around).reshape(across, across, -1)


def heat_in(regions: np.ndarray, query: EncodedQuery) -> np.ndarray:
    """From 0 to 1. The best region is as hot as a match is likely, so a frame with none is cold."""
    logits = LOGIT_SCALE * query.cosines(regions)
    warmth = 1 / (1 + np.exp((EVEN_ODDS - logits.max()) / DOUBT))
    return warmth * np.exp((logits - logits.max()) / SPREAD)
