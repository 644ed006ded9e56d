"""Which pictures get a close look, and how a video of any length becomes a network's few cells.

Both depend on the video and the query alone, never on what is cached.
"""

import numpy as np

from grounding.search.seen.evidence import SeenEvidence, smooth

WINDOW_PICTURES = 320
MOST_WINDOWS = 48
"""Of a longer video, about two hours of moving pictures, the worst windows are not scored."""


def close_look_budget(pictures: int) -> int:
    return int(min(32 + pictures / 12, 192))


def rows_to_look_at(seen: SeenEvidence, count: int) -> np.ndarray:
    """The pictures that fit best in the mosaics, and those beside them."""
    promise = seen.fit + smooth(seen.fit, 3) / 2
    return np.sort(np.argsort(-promise, kind="stable")[:count])


def choose_windows(seen: SeenEvidence) -> list[slice]:
    """Runs of pictures that tile the video, parted where a moment is least likely to be cut in two."""
    count, firsts = len(seen.fit), [0]
    apart = 2 * seen.footage.changes[:-1, -1, 1] - smooth(seen.level, 9)
    while count - firsts[-1] > WINDOW_PICTURES:
        low = firsts[-1] + WINDOW_PICTURES // 2
        high = min(firsts[-1] + WINDOW_PICTURES, count - WINDOW_PICTURES // 4)
        firsts.append(low + int(apart[low:high].argmax()))
    best = np.argsort(-np.maximum.reduceat(seen.fit, firsts), kind="stable")[:MOST_WINDOWS]
    return [slice(firsts[index], [*firsts, count][index + 1]) for index in sorted(best)]


def cell_edges(seen: SeenEvidence, rows: slice, cells: int) -> np.ndarray:
    """Up to `cells` + 1 of the pictures' borders: those at which a moment is likeliest to start or end."""
    borders = seen.pictures.borders[rows.start : rows.stop + 1]
    if len(borders) <= cells + 1:
        return borders
    inner, level = slice(rows.start + 1, rows.stop), seen.level[rows].clip(0)
    changes = seen.footage.changes[inner]
    step = abs(np.diff(level)) + 2 * abs(np.diff(smooth(level, 3)))
    strength = step + 0.5 * seen.pictures.cuts[inner] + changes[:, 0, 0] + 3 * changes[:, -1, 1]
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(level, 2), 6).max(axis=1)
    salience = strength * (0.15 + nearby**2)
    # The strongest of a few neighbours goes first, or one busy place would take every edge.
    is_peak = salience >= np.lib.stride_tricks.sliding_window_view(np.pad(salience, 1), 3).max(axis=1)
    kept = np.sort(np.argsort(-salience * (1 + is_peak), kind="stable")[: cells - 1])
    return borders[np.r_[0, kept + 1, -1]]
