"""What a network is given of the pictures: the channels that its checkpoint names, in cells that suit it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from extractors.errors import ModelError
from grounding.example import Example
from grounding.search.seen import format_1
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.windows import cell_edges
from grounding.spans import in_cells

CELLS = 56
"""In a window, for a network that takes any number."""


@dataclass(frozen=True)
class SeenInputs:
    channels: Sequence[str]
    cells: int = CELLS

    @classmethod
    def of(cls, pipeline: Mapping[str, Any], grid: int | None) -> "SeenInputs":
        """Format 1 did not name its channels, since it had only the one list."""
        return cls(pipeline.get("channels", format_1.CHANNELS), grid or CELLS)

    @property
    def is_format_1(self) -> bool:
        return self.channels == format_1.CHANNELS

    def edges(self, seen: SeenEvidence, rows: slice) -> np.ndarray:
        return (format_1.equal_edges if self.is_format_1 else cell_edges)(seen, rows, self.cells)

    def evidence(self, seen: SeenEvidence, edges: np.ndarray) -> np.ndarray:
        """(T, channels)"""
        known = format_1.channels(seen, edges) if self.is_format_1 else seen.channels(edges)
        try:
            return np.array([known[name] for name in self.channels], np.float32).T
        except KeyError as name:
            raise ModelError(
                f"The checkpoint reads a channel, {name}, that this version lacks; upgrade."
            ) from None

    def example(self, seen: SeenEvidence, edges: np.ndarray, truth: np.ndarray | None = None) -> Example:
        """`truth` is every true moment of the whole video, as (K, 2) seconds."""
        given = self.evidence(seen, edges), seen.query.tokens, seen.query.words
        if truth is None:
            return Example(*given, edges=edges - edges[0])
        within = np.vstack([truth.clip(edges[0], edges[-1]), edges[[0, 0]]])
        longest = in_cells(within[np.diff(within).argmax()], edges)
        return Example(*given, None, longest, edges - edges[0], within - edges[0], bool(len(truth)))
