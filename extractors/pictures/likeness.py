"""Whether a picture shows anything that an earlier one did not, by their thumbnails."""

import numpy as np

from extractors.pictures.thumbnails import THUMBNAIL_SIZE

NOISE_LEVELS = 12
"""Of 255. A thumbnail's pixel that differs by more has changed."""
NOISY_PIXELS = 2
WORTH_A_PICTURE = 0.003
"""The share of the pixels that have changed, times the seconds since the last picture."""
REMEMBERED = 256
TELLING_PIXELS = 32


def changed_pixels(thumbnails: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(..., height, width, 3) against one thumbnail -> (...)."""
    differs = np.abs(thumbnails.astype(np.int16) - other) > NOISE_LEVELS
    return (differs[..., 0] | differs[..., 1] | differs[..., 2]).sum(axis=(-2, -1))


def is_worth_a_picture(thumbnail: np.ndarray, last: np.ndarray, seconds_later: float) -> bool:
    """A large change gets a picture at once, and a small one such as a moving mouth every few seconds."""
    changed = int(changed_pixels(thumbnail, last))
    return changed > NOISY_PIXELS and changed / last[..., 0].size * seconds_later > WORTH_A_PICTURE


class Recent:
    """The latest distinct pictures, so that a slide or a view that comes back is not embedded again."""

    def __init__(self) -> None:
        self._thumbnails = np.zeros((REMEMBERED, *THUMBNAIL_SIZE[::-1], 3), np.uint8)
        self._levels, self._numbers = np.full(REMEMBERED, np.inf), np.zeros(REMEMBERED, int)
        self._latest = -1

    def original(self, number: int, thumbnail: np.ndarray) -> int:
        """The number of the latest earlier picture that looks just the same, or else this one's own."""
        level = thumbnail.mean()
        places = (self._latest - np.arange(REMEMBERED)) % REMEMBERED
        for place in self._not_ruled_out(places[np.abs(self._levels[places] - level) < 0.5], thumbnail):
            if changed_pixels(thumbnail, self._thumbnails[place]) <= NOISY_PIXELS:
                return int(self._numbers[place])
        self._latest = place = (self._latest + 1) % REMEMBERED
        self._thumbnails[place], self._levels[place], self._numbers[place] = thumbnail, level, number
        return number

    def _not_ruled_out(self, places: np.ndarray, thumbnail: np.ndarray) -> np.ndarray:
        """In a fixed view all are alike, but most differ where this one differs from the latest."""
        change = np.abs(thumbnail[..., 0].astype(np.int16) - self._thumbnails[self._latest, ..., 0])
        telling = np.argpartition(change, -TELLING_PIXELS, axis=None)[None, -TELLING_PIXELS:]
        rows, columns = np.unravel_index(telling, change.shape)
        theirs = self._thumbnails[places[:, None, None], rows, columns]
        return places[changed_pixels(theirs, thumbnail[rows, columns]) <= NOISY_PIXELS]
