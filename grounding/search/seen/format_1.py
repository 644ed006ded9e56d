"""The channels that checkpoints of format 1 read, from cells of equal length. Each is within its window."""

import numpy as np

from extractors.vectors import unit
from grounding.search.seen.evidence import Channels, SeenEvidence
from grounding.search.seen.footage import changes_across

CHANNELS = [f"format 1: {column}" for column in range(35)]
SCALE, SOFTNESS, PICTURE_BANK_SCORE = 100.0, 2.0, 5.0
SIDE_CELLS = 4


def equal_edges(seen: SeenEvidence, rows: slice, cells: int) -> np.ndarray:
    """(cells + 1,) nearly equal edges. Each moves to the largest change near it, to lie on a cut."""
    borders = seen.pictures.borders
    edges = np.linspace(borders[rows.start], borders[rows.stop], cells + 1)
    inner = np.arange(rows.start + 1, rows.stop)
    inner = inner[np.argsort(seen.footage.changes[inner, 0, 0], kind="stable")]
    nearest = np.rint(np.interp(borders[inner], edges, np.arange(cells + 1))).astype(int)
    movable = (nearest > 0) & (nearest < cells)
    edges[nearest[movable]] = borders[inner[movable]]  # The largest is written last.
    return edges


def channels(seen: SeenEvidence, edges: np.ndarray) -> Channels:
    rows = seen.pictures.rows(edges[0], edges[-1])
    part = seen.pictures.part(rows)
    embeddings, logits = part.embeddings, SCALE * seen.footage.bank.unit * seen.scores[rows]
    general = SOFTNESS * np.log(np.exp(SCALE / SOFTNESS * embeddings @ seen.footage.bank.sentences.T).mean(1))
    match = logits - (PICTURE_BANK_SCORE if seen.query.is_picture else general)
    fit, own = (logits + match) / 2, unit(embeddings - embeddings.mean(axis=0))
    focus = np.exp((fit - fit.max()) / (0.5 * fit.std() + 0.1))
    changes = changes_across(embeddings, (1, 2, 6))
    step = changes[:, 0, 0]
    curves = [
        _standardize(logits),
        _standardize(match),
        own @ unit(focus @ own),
        4 * (embeddings @ unit(focus @ embeddings) - 0.8),
        (logits - logits.mean()) / 5,
        (match - match.mean()) / 5,
        match / 8,
        (logits - 6) / 8,
        np.exp((fit - fit.max()) / 2),
        _standardize(np.log(0.01 + step[:-1] + step[1:])),
    ]
    cells = part.average(np.column_stack(curves), edges)
    padded = np.pad(cells[:, :4], [(SIDE_CELLS, SIDE_CELLS), (0, 0)])
    sides = np.lib.stride_tricks.sliding_window_view(padded, SIDE_CELLS, axis=0).mean(axis=-1)
    at_borders = [4 * step, np.log1p(step / (np.median(step) + 0.02)), 4 * changes[:, 1:].reshape(-1, 4)]
    breaks = np.zeros((len(edges), 6))
    nearest = np.rint(np.interp(part.borders, edges, np.arange(len(edges)))).astype(int)
    np.maximum.at(breaks, nearest, np.column_stack(at_borders))
    count = len(cells)
    overall = [
        fit.std() / 4,
        4 * (1 - np.linalg.norm(embeddings.mean(axis=0))),
        np.log(np.diff(edges).mean()) / 2,
    ]
    ends = np.eye(count)[:, [0, -1]]
    columns = [
        cells,
        sides[:count],
        sides[-count:],
        breaks[:-1],
        breaks[1:],
        ends,
        np.tile(overall, (count, 1)),
    ]
    return dict(zip(CHANNELS, np.hstack(columns).T, strict=True))


def _standardize(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 0.05)
