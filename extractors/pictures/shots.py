"""Where a video cuts or fades, and the short slices that its shots fall into."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

SLICE_SECONDS = 0.5
SHORTEST_SHOT_SECONDS = 0.25
NEIGHBOUR_SECONDS = 0.36
"""A frame's change is compared with those this near. It spans a frame of a video at 3 a second."""
CUT_RATIO, LEAST_CUT = 2.2, 0.12
"""A cut changes the picture this many times as much as its neighbours do, and this much at least."""
REPEATED_FRAME = 0.02
"""Cartoons and converted videos repeat frames, beside which any movement would pass for a cut."""
BLACK_LEVEL = 26
"""Of 255, where video's black is 16."""


@dataclass
class Sample[Frame]:
    seconds: float
    thumbnail: np.ndarray
    """(height, width, 3) uint8: brightness, then two channels of colour."""
    frame: Frame
    seconds_shown: float
    change: float = 0.0
    is_cut: bool = False
    """Whether a shot begins with it."""


def change_between(before: np.ndarray, after: np.ndarray) -> float:
    """Relative to the pictures' contrast, so that a cut in the dark counts as one in daylight does."""
    contrast = (before[..., 0].std() + after[..., 0].std()) / 2
    return float(np.abs(before.astype(np.int16) - after).sum() / before[..., 0].size / (contrast + 20))


def is_black(thumbnail: np.ndarray) -> bool:
    return bool(thumbnail[..., 0].max() <= BLACK_LEVEL)


def mark_cuts[Frame](samples: Iterable[Sample[Frame]]) -> Iterator[Sample[Frame]]:
    """Sets `change` and `is_cut`. A fade cuts at the frame where it reaches black, or leaves it."""
    changes: deque[tuple[float, float]] = deque()
    waiting: deque[Sample[Frame]] = deque()

    def judged(sample: Sample[Frame]) -> Sample[Frame]:
        while changes and changes[0][0] < sample.seconds - NEIGHBOUR_SECONDS:
            changes.popleft()
        if sample.change > LEAST_CUT:
            before = [change for at, change in changes if at < sample.seconds]
            after = [change for at, change in changes if 0 < at - sample.seconds <= NEIGHBOUR_SECONDS]
            # The largest is passed over, since it may be the cut at the other end of a short shot.
            sample.is_cut |= sample.change > CUT_RATIO * sorted([0.0, 0.0, *before[-2:], *after[:2]])[-2]
        return sample

    previous = None
    for sample in samples:
        if previous is not None:
            sample.change = change_between(previous, sample.thumbnail)
            sample.is_cut = is_black(previous) != is_black(sample.thumbnail)
        previous = sample.thumbnail
        if sample.change > REPEATED_FRAME:
            changes.append((sample.seconds, sample.change))
        waiting.append(sample)
        while sample.seconds - waiting[0].seconds > NEIGHBOUR_SECONDS:
            yield judged(waiting.popleft())
    yield from map(judged, waiting)


def slices[Frame](marked: Iterable[Sample[Frame]]) -> Iterator[list[Sample[Frame]]]:
    """Consecutive frames of about half a second, which never cross a cut. A flash makes no slice."""
    held: list[Sample[Frame]] = []
    for sample in marked:
        while held and sample.seconds - held[0].seconds >= 1.5 * SLICE_SECONDS:
            count = sum(one.seconds - held[0].seconds < SLICE_SECONDS - 1e-3 for one in held)
            yield held[:count]
            held = held[count:]
        if held and sample.is_cut:
            is_flash = held[0].is_cut and sample.seconds - held[0].seconds < SHORTEST_SHOT_SECONDS
            if not is_flash:
                yield held
                held = []
        held.append(sample)
    if held:
        yield held


def representative[Frame](frames: list[Sample[Frame]]) -> Sample[Frame]:
    """A slice's middle frame, unless its last then stays on the screen, as in a screen recording."""
    return frames[-1] if frames[-1].seconds_shown >= 1.5 * SLICE_SECONDS else frames[len(frames) // 2]
