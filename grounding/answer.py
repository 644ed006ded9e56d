"""What a search returns. All times are seconds on the player's clock."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Check = Literal["done", "pending", "needless", "off", "unavailable"]


@dataclass(frozen=True)
class Moment:
    start: float
    end: float
    confidence: float
    """The probability that this span overlaps a right one with IoU of 0.5 or more."""
    quote: str | None = None
    """The line spoken in the span that fits the query best."""


@dataclass(frozen=True)
class Heatmap:
    """Scores from 0 to 1 on an absolute scale, at the centres of equal steps that cover the video."""

    times: list[float]
    scores: list[float]


@dataclass(frozen=True)
class Answer:
    query: str
    duration: float
    found: bool = field(init=False)
    """Whether the thing is in the video at all. If it is not, the moments are only the nearest guesses."""
    presence: float
    """From 0 to 1, how strongly it shows or is spoken of. It is found from a half up."""
    moments: list[Moment]
    """Best first, and never overlapping."""
    heatmap: Heatmap
    model: str
    """What answered, such as "GMU" or "GMU + PEARL"."""
    lanes: dict[str, Heatmap] = field(default_factory=dict)
    """The match in the picture ("seen") and in the words ("said"), where the video has each."""
    final: bool = True
    """False while more of the video is still to be looked at or listened to."""
    check: Check = "off"
    """What became of the second look: it is "needless" beyond doubt, and "unavailable" without its model."""
    matches: list[Moment] = field(default_factory=list)
    """The moments that are taken to be real, however many, best first. `moments` begins with them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "found", bool(self.matches))


@dataclass(frozen=True)
class Explanation:
    """What one network computed over the stretch of video that holds its answer."""

    answer: Answer
    edges: np.ndarray
    """(T + 1,) the times between the network's T cells."""
    maps: dict[str, np.ndarray]
    """(T, T) each: row i, column j scores the span from edges[i] to edges[j + 1]."""
    curves: dict[str, np.ndarray]
    """(T,) each."""
    words: list[tuple[str, float]] = field(default_factory=list)
    """Each word of the query, and how much the answer's support falls when it is left out."""
