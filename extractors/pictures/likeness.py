"""Which pictures are so alike, by their thumbnails, that one embedding serves for both."""

import numpy as np

THUMBNAIL_SIDE = 32
SAME_PICTURE_LEVELS = 12
"""The most that any value may differ, of 255. Up to here embeddings are as alike as int8's are to fp32's."""
SAME_SHOT_LEVELS = 22
"""The most that values may differ on average."""


def thumbnail(picture: np.ndarray) -> np.ndarray:
    cell = len(picture) // THUMBNAIL_SIDE
    whole_cells = picture[: cell * THUMBNAIL_SIDE, : cell * THUMBNAIL_SIDE]
    rows = whole_cells.reshape(THUMBNAIL_SIDE, cell, -1).sum(axis=1, dtype=np.uint16)
    return rows.reshape(THUMBNAIL_SIDE, THUMBNAIL_SIDE, cell, 3).sum(axis=2, dtype=np.uint16) // cell**2


def same_picture(thumbnails: np.ndarray, step: int, others: list[int]) -> int | None:
    """One of the others that looks just like this step."""
    return next(
        (other for other in others if _gap(thumbnails, step, other).max() <= SAME_PICTURE_LEVELS), None
    )


def same_shot(thumbnails: np.ndarray, step: int, others: list[int]) -> int | None:
    """The most alike of the others, unless a cut or a quick movement lies between."""
    levels, nearest = min((_gap(thumbnails, step, other).mean(), other) for other in others)
    return nearest if levels <= SAME_SHOT_LEVELS else None


def _gap(thumbnails: np.ndarray, step: int, other: int) -> np.ndarray:
    return np.abs(thumbnails[step].astype(int) - thumbnails[other])
