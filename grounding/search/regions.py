"""Where in a frame a query matches: SigLIP 2's own pooling head, run on each small region of its patches."""

import numpy as np

from extractors.encoders.siglip.encoder import SIDE, Siglip
from extractors.encoders.siglip.regions import PATCHES_ACROSS, squares
from extractors.media.frames import read_frames
from extractors.media.probe import Media
from grounding.query import Query
from grounding.search.seen.evidence import EncodedQuery
from grounding.vocabulary import Vocabulary

REGIONS = squares(np.arange(PATCHES_ACROSS) + 0.5, side=3)
"""A patch alone says little, so each is pooled with its neighbours."""
SPREAD = 3.0
"""In logits: how far below the best a region is when it has about a third of the heat."""
EVEN_ODDS, DOUBT = 8.2, 2.0
"""In logits: a logistic fit of whether a caption is the frame's own to its best region, on training clips."""


def locate(siglip: Siglip, media: Media, query: Query, seconds: float) -> np.ndarray:
    picture = read_frames(media, [seconds], (SIDE, SIDE))[0]
    return heat_in(embed_regions(siglip, picture), EncodedQuery.of(query, siglip, Vocabulary([])))


def embed_regions(siglip: Siglip, picture: np.ndarray) -> np.ndarray:
    """(224, 224, 3) -> (196, 768): the region around each patch, row by row."""
    return siglip.pool_regions(siglip.image_tokens(picture[None])[0], REGIONS)


def heat_in(regions: np.ndarray, wanted: EncodedQuery) -> np.ndarray:
    """(14, 14) from 0 to 1. The best region is as hot as a match is likely, so a frame with none is cold."""
    logits = wanted.logits(regions).reshape(PATCHES_ACROSS, PATCHES_ACROSS)
    warmth = 1 / (1 + np.exp((EVEN_ODDS - logits.max()) / DOUBT))
    return warmth * np.exp((logits - logits.max()) / SPREAD)
