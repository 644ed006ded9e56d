"""What explanation.js draws: a network's own maps and curves, beside the map that the labels would give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.player.data import answer_data
from grounding.answer import Explanation
from grounding.evaluation.labels import Window
from grounding.spans import iou

WIDEST_MAP = 256
"""In cells. Of a wider map, the part around the answer is sent."""


def explanation_data(explanation: Explanation, windows: Sequence[Window]) -> dict[str, Any]:
    first, last = cells_around_answer(explanation)
    edges = explanation.edges[first : last + 1]
    maps = {name: values[first:last, first:last] for name, values in explanation.maps.items()}
    if windows:
        spans = np.stack(np.meshgrid(edges[:-1], edges[1:], indexing="ij"), axis=-1)
        maps["truth"] = np.max([iou(spans, window) for window in windows], axis=0)
    return {
        "answer": answer_data(explanation.answer),
        "windows": windows,
        "matches": [(moment.start, moment.end) for moment in explanation.answer.matches],
        "edges": explanation.edges.tolist(),
        "curves": {name: brief(values) for name, values in explanation.curves.items()},
        "mapEdges": edges.tolist(),
        "maps": {
            name: [[None] * start + brief(row[start:]) for start, row in enumerate(values)]
            for name, values in maps.items()
        },
        "words": explanation.words,
    }


def cells_around_answer(explanation: Explanation) -> tuple[int, int]:
    cells, moments = len(explanation.edges) - 1, explanation.answer.moments
    middle = np.searchsorted(explanation.edges, (moments[0].start + moments[0].end) / 2) if moments else 0
    first = max(min(int(middle) - WIDEST_MAP // 2, cells - WIDEST_MAP), 0)
    return first, min(first + WIDEST_MAP, cells)


def brief(values: np.ndarray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
