"""The cues of a video, and what can be known of them before any query."""

from collections.abc import Sequence

import numpy as np

from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.search.said.words import WordIndex

REACHES = (15, 50, 150)
"""Passages around a cue, in words to each side: a remark, a step in a how-to, an answer in an interview."""
TURN_REACHES = (25, 80, 250)
"""In words: how far to each side of a gap between cues two subjects are compared."""
RARE_VARIANCE = 0.006
SENTENCE_ENDS = tuple('.?!…。？！؟।"”')
QUESTION_MARKS = tuple("?？؟")


def running_total(values: np.ndarray) -> np.ndarray:
    """One row longer than `values`, so that totals[b] - totals[a] sums values[a:b]."""
    return np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])


def deviations(curves: np.ndarray, floor: float) -> np.ndarray:
    """Each column in threes of its standard deviation; `floor` keeps the noise in a flat one small."""
    return (curves - curves.mean(axis=0)) / (curves.std(axis=0) + floor) / 3


class Transcript:
    """C cues in order of their starts, with their unit `embeddings`.

    `signposts` (3, styles, 384) are learned directions in which the lines that open a section, close one and
    lie within one differ from others, as "Now let's turn to" does.
    """

    def __init__(self, cues: Sequence[Cue], embeddings: np.ndarray, signposts: np.ndarray) -> None:
        self.cues = cues
        self.embeddings = embeddings = embeddings.astype(np.float32)
        self.starts = np.array([cue.start for cue in cues])
        self.ends = np.maximum([cue.end for cue in cues], self.starts + 0.01)
        self.words = WordIndex([cue.text for cue in cues])
        self.weights = np.minimum(self.words.lengths + 0.1, 20).astype(np.float32)
        """So that "Yeah." hardly colours the passage that it is in."""

        self._gist = self.weights @ embeddings / (self.weights.sum() + 20)
        centred = embeddings - self._gist
        _, spreads, self._themes = np.linalg.svd(centred, full_matrices=False)
        self._damping = 1 - (1 + spreads**2 / (len(cues) + 10) / RARE_VARIANCE) ** -0.5
        self.own = self.particular(embeddings)

        spoken = running_total(self.words.lengths + 0.1)
        middles = (spoken[:-1] + spoken[1:]) / 2
        self.passages = np.searchsorted(middles, middles[:, None] + np.outer([-1, 1], REACHES)[:, None])
        """(2, C, reaches) the first cue of each passage, and the one after its last."""
        self.plain_norms, self.own_norms = (
            np.linalg.norm(self.over_passages(rows * self.weights[:, None]), axis=-1) + 1e-6
            for rows in (embeddings, self.own)
        )

        questions = [cue.text.endswith(QUESTION_MARKS) for cue in cues]
        self.manner = np.column_stack([np.ones(len(cues)), questions, self.words.lengths <= 3])
        """(C, 3) speech, questions, and short turns such as "I see.", which come between answers."""

        opens, closes, within = np.maximum(centred @ signposts.swapaxes(1, 2) / 3 + 0.7, 0)
        gaps = self._gaps(spoken)
        self.openings = np.column_stack([gaps[:-1], opens, within, np.roll(closes, 1, axis=0)])
        """Signs, none below 0, that a section opens where each cue starts."""
        self.closings = np.column_stack([gaps[1:], closes, np.roll(opens, -1, axis=0)])

    def particular(self, embeddings: np.ndarray) -> np.ndarray:
        """What sentences are about beyond the video's gist and the themes that it keeps returning to."""
        centred = embeddings - self._gist
        return centred - (centred @ self._themes.T * self._damping) @ self._themes

    def over_passages(self, values: np.ndarray) -> np.ndarray:
        """(C, ...) -> (C, reaches, ...) their sums over the passages around each cue."""
        totals = running_total(values)
        return totals[self.passages[1]] - totals[self.passages[0]]

    def _gaps(self, spoken: np.ndarray) -> np.ndarray:
        """(C + 1, 6) for the gaps around the cues: 1, the pause, a full stop, and the changes of subject."""
        totals = running_total(self.own * self.weights[:, None])
        turns = []
        for reach in TURN_REACHES:
            first, last = np.searchsorted(spoken[:-1], [spoken - reach, spoken + reach])
            turns.append(1 - (unit(totals - totals[first]) * unit(totals[last] - totals)).sum(axis=1))
        changes = np.maximum(deviations(np.column_stack(turns), 0.02) + 0.7, 0)
        pauses = np.clip(np.r_[self.starts, np.inf] - np.r_[-np.inf, self.ends], 0, 10)
        full_stops = [True] + [cue.text.endswith(SENTENCE_ENDS) for cue in self.cues]
        return np.column_stack([np.ones(len(pauses)), np.log1p(pauses) / 2, full_stops, changes])
