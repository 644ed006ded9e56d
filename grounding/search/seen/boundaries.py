"""Moving a span's ends from the network's cells onto the borders between pictures that suit them best."""

from dataclasses import replace

import numpy as np

from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import uncutness
from grounding.search.seen.judge import Candidate, level

REACH_SECONDS = 6.0
CONTEXT_SECONDS = 14.0
UNRELATED_COSINE, UNRELATED_LOGITS = 0.7, 7.5


def refine(seen: SeenEvidence, candidate: Candidate, weights: np.ndarray) -> Candidate:
    footage = seen.footage
    if uncutness(footage.embeddings[footage.rows(*candidate.window)]) > 0.5:
        return candidate
    times, features = border_features(seen, candidate.start, candidate.end)
    start = float(times[np.argmax(features @ weights)])
    times, features = border_features(seen, candidate.end, start)
    return replace(candidate, start=start, end=float(times[np.argmax(features @ weights)]))


def trim(seen: SeenEvidence, candidate: Candidate) -> Candidate:
    """Drops from both ends the pictures that plainly show something else."""
    rows = seen.footage.rows(candidate.start, candidate.end)
    fit, embeddings = seen.fit[rows], seen.footage.embeddings[rows]
    alike = embeddings @ embeddings[fit.argmax()] > UNRELATED_COSINE
    kept = rows.start + np.flatnonzero(alike | (fit > level(fit) - UNRELATED_LOGITS))
    start, end = seen.footage.borders[[kept[0], kept[-1] + 1]].tolist()
    return replace(candidate, start=max(start, candidate.start), end=min(end, candidate.end))


def border_features(seen: SeenEvidence, near: float, other_end: float) -> tuple[np.ndarray, np.ndarray]:
    """The (B,) borders that a span's end at `near` could move to, and (B, features) that each is right."""
    footage, inward = seen.footage, 1 if other_end > near else -1
    inner = near + inward * min(abs(other_end - near), 2 * CONTEXT_SECONDS)
    rows = footage.rows(*sorted([near - inward * CONTEXT_SECONDS, inner]))
    # From here on, the pictures run from outside the span to inside it.
    embeddings, fit = footage.embeddings[rows][::inward], seen.fit[rows][::inward]
    borders = footage.borders[rows.start : rows.stop + 1][::inward]
    seconds, moves = abs(np.diff(borders)), inward * (borders[:-1] - near)
    options = np.flatnonzero(abs(moves) <= max(REACH_SECONDS, abs(moves).min()))
    likeness = embeddings @ embeddings.T
    level = (np.median(fit[-max(1, (moves >= 0).sum()) :]) + seen.usual_fit) / 2
    features = []
    for at in options.tolist():
        gain = (fit[at:] - level).clip(-4, 4) @ seconds[at:] / 10
        place = [
            max(moves[at], 0) / 3,
            max(-moves[at], 0) / 3,
            abs(moves[at]) < 0.5,
            gain,
            np.log(seconds[at:].sum()),
        ]
        features.append([*place, at == 0, *(_separation(likeness, seconds, at) if at else [0] * 7)])
    return borders[options], np.array(features, float)


def _separation(likeness: np.ndarray, seconds: np.ndarray, at: int) -> list[float]:
    """How unlike the pictures before `at` are to those from it on."""
    across, before, after = likeness[:at, at:], seconds[:at], seconds[at:]
    scatter = sum(
        side @ block @ side / side.sum()
        for side, block in ((before, likeness[:at, :at]), (after, likeness[at:, at:]))
    )
    last_out, first_in = likeness[at - 1], likeness[at]
    return [
        scatter - seconds @ likeness @ seconds / seconds.sum(),
        5 * (1 - across[-1, 0]),
        np.log(1.01 - across[-1, 0]),
        5 * (1 - across.max()),
        5 * (1 - across[-3:, :3].mean()),
        5 * (1 - last_out[at:].max()),
        5 * (1 - first_in[:at].max()),
    ]
