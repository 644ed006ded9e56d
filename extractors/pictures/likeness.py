"""Whether a picture shows anything that an earlier one did not, by their thumbnails."""

from collections import deque

import numpy as np

NOISE_LEVELS = 12
"""Of 255. A thumbnail's pixel that differs by more has changed."""
NOISY_PIXELS = 2
WORTH_A_PICTURE = 0.003
"""The share of the pixels that have changed, times the seconds since the last picture."""
REMEMBERED = 256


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
        self._kept: deque[tuple[int, float, np.ndarray]] = deque(maxlen=REMEMBERED)

    def original(self, number: int, thumbnail: np.ndarray) -> int:
        """The number of an earlier picture that looks just the same, or else this one's own."""
        level = float(thumbnail.mean())
        for earlier, its_level, other in reversed(self._kept):
            if abs(level - its_level) < 0.5 and changed_pixels(thumbnail, other) <= NOISY_PIXELS:
                return earlier
        self._kept.append((number, level, thumbnail))
        return number
