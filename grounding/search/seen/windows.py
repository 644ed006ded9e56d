"""Finding moments in the pictures of a video of any length, while looking at few of them.

A glance at the whole video picks the stretches worth scoring, the network proposes spans in each, and
only the likeliest get a close look. What is looked at depends on the video and the query alone, never on
what is cached.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from extractors.media.timeline import SHORT_STEPS, count_steps
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import ACTION_SECONDS, Footage, uncutness
from grounding.search.seen.judge import Candidate, deepest_lull
from grounding.spans import best_spans, clear_of, iou

ONE_WINDOW_SECONDS = SHORT_STEPS
SHORTEST_WINDOW_SECONDS = 64
WINDOWS = 10
CELLS = 48
"""In a window, for a network that takes any number."""
SPANS_PER_WINDOW, SPANS_IN_ALL = 3, 10
"""Where there are several windows, and where one holds the whole video."""
LULL_SECONDS, LULL_LOGITS = 8.0, 2.0
"""A moment does not go on through this long a stretch that fits this much worse."""
ROOM_FOR_INSIDES = 60
"""With a budget above this, whole candidates are looked at, which ranks them better."""
SHORTEST_SECONDS = 0.9
REACH_SECONDS = 2.5
"""How far to each side of a boundary the close look goes."""

Scorer = Callable[[SeenEvidence, Sequence[np.ndarray]], np.ndarray]
"""Takes the edges of W windows of T cells each, and gives a network's (W, T, T) scores."""


def choose_windows(seen: SeenEvidence) -> list[tuple[float, float]]:
    """The stretches around the best matches, each a few times as long as what stands out in it."""
    footage = seen.footage
    if footage.duration <= ONE_WINDOW_SECONDS:
        return [(0.0, footage.duration)]
    rise = seen.fit - seen.usual_fit
    peaks = (rise + _smooth(rise, 3)) / 2
    windows: list[tuple[float, float]] = []
    while len(windows) < WINDOWS and np.isfinite(peaks[peak := int(peaks.argmax())]):
        # Out to where the pictures that fit half as well no longer make up for those that do not.
        gain = rise - max(0.55 * peaks[peak], 0) - 0.01
        first = peak - int(np.cumsum(np.r_[0, gain[:peak][::-1]]).argmax())
        last = peak + int(np.cumsum(np.r_[0, gain[peak + 1 :]]).argmax())
        start, end = footage.borders[first], footage.borders[last + 1]
        length = min(max(SHORTEST_WINDOW_SECONDS, 2.5 * (end - start)), footage.duration)
        left = np.clip(np.rint((start + end - length) / 2), 0, footage.duration - length)
        windows.append((float(left), float(left + length)))
        peaks[footage.rows(start - length / 8, end + length / 8)] = -np.inf
    return windows


def propose(
    seen: SeenEvidence,
    windows: Sequence[tuple[float, float]],
    cells: int,
    score: Scorer,
    *,
    rules: bool = True,
) -> list[Candidate]:
    """The network's best few spans in each window. Those of different windows may overlap.

    `rules` adds our own idea of a moment to the network's: one action long, and without a lull.
    """
    grids = [seen.footage.grid(start, end, cells) for start, end in windows]
    count = SPANS_PER_WINDOW if seen.footage.duration > ONE_WINDOW_SECONDS else SPANS_IN_ALL
    candidates = []
    for edges, scores in zip(grids, score(seen, grids), strict=True):
        leaning = length_leaning(seen.footage, edges) if rules else 1
        for first, last, share in best_spans(scores * leaning, count):
            whole = Candidate(float(edges[first]), float(edges[last]), share, edges)
            candidates += split_at_lulls(seen, whole) if rules else [whole]
    return candidates


def length_leaning(footage: Footage, edges: np.ndarray) -> np.ndarray:
    """(T, T) weights towards one action's length: with no cuts to go by, a network's spans run long."""
    ratio = np.log(np.maximum(edges[None, 1:] - edges[:-1, None], 1e-3) / ACTION_SECONDS)
    leaning = -3 * np.log1p(ratio**2) - ratio.clip(0)
    return np.exp(uncutness(footage.embeddings[footage.rows(edges[0], edges[-1])]) * leaning)


def split_at_lulls(seen: SeenEvidence, whole: Candidate) -> list[Candidate]:
    """A span may run from one occurrence to the next, with something else between. Those are two moments."""
    start, end, depth = deepest_lull(seen, whole.start, whole.end)
    if (
        end - start < LULL_SECONDS
        or depth < LULL_LOGITS * (end - start)
        or end - start == whole.end - whole.start
    ):
        return [whole]
    sides = [
        side for side in (replace(whole, end=start), replace(whole, start=end)) if side.end - side.start > 0.5
    ]
    return [part for side in sides for part in split_at_lulls(seen, side)] or [whole]


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The most confident first, without those that mostly repeat a better one, and trimmed not to overlap."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.confidence):
        start, end = clear_of(*candidate.span, (one.span for one in kept))
        if end - start > max(0.6 * (candidate.end - candidate.start), SHORTEST_SECONDS if kept else 0):
            kept.append(replace(candidate, start=start, end=end))
    return kept


def with_showings(ranked: Sequence[Candidate], showings: Sequence[Candidate]) -> list[Candidate]:
    """The showings take the place of the candidates that they overlap."""
    others = [one for one in ranked if all(iou(one.span, shown.span) < 0.1 for shown in showings)]
    return distinct([*showings, *others])


def close_look_budget(duration: float) -> float:
    """In pictures, beyond the glance."""
    return min(14 + duration / 15, 160)


def steps_to_look_at(ranked: Sequence[Candidate], seen: SeenEvidence, budget: float) -> np.ndarray:
    """The unseen steps around the likeliest candidates' boundaries, `budget` at most."""
    footage = seen.footage
    every = np.arange(count_steps(footage.duration))
    wanted = np.zeros(len(every), bool)
    for candidate in ranked:
        if candidate.confidence < 0.1 * ranked[0].confidence:
            break
        near = (
            np.minimum(abs(every + 0.5 - candidate.start), abs(every + 0.5 - candidate.end)) <= REACH_SECONDS
        )
        if budget > ROOM_FOR_INSIDES and candidate.end - candidate.start < SHORTEST_WINDOW_SECONDS / 2:
            near |= (every > candidate.start) & (every < candidate.end)
        near[footage.steps] = False
        if (wanted | near).sum() > budget:
            break
        wanted |= near
    return every[wanted]


def _smooth(values: np.ndarray, width: int) -> np.ndarray:
    return np.convolve(np.pad(values, width // 2, "edge"), np.ones(width) / width, "valid")
