"""Rough embeddings at a quarter of the cost: four pictures share one pass, each pooled from its quadrant."""

import cv2
import numpy as np

from extractors.encoders.picture import PictureEncoder, squares


def embed_roughly(encoder: PictureEncoder, pictures: np.ndarray) -> np.ndarray:
    """(n, side, side, 3) -> (n, width). An encoder without regions embeds them whole."""
    if not (regions := encoder.regions):
        return encoder.embed_images(pictures)
    half = encoder.side // 2
    small = np.stack([cv2.resize(one, (half, half), interpolation=cv2.INTER_AREA) for one in pictures])
    fours = np.resize(small, (-(-len(small) // 4), 2, 2, half, half, 3))  # Fills up from the first.
    mosaics, odd = fours.swapaxes(2, 3).reshape(-1, 2 * half, 2 * half, 3), (0, encoder.side % 2)
    mosaics = np.pad(mosaics, [(0, 0), odd, odd, (0, 0)], "edge")
    quadrants = squares(regions.across, regions.across * np.array([0.25, 0.75]), regions.across / 2)
    pooled = [regions.pool_regions(tokens, quadrants) for tokens in regions.tokens(mosaics)]
    return np.concatenate(pooled)[: len(pictures)]
