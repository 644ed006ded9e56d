"""The "said" evidence: for each time step, how well the talk fits the query and how the talk moves on.

It holds likenesses and timings, never a word, so what a network learns from it carries over to other
subjects and languages.
"""

import numpy as np

from extractors.vectors import unit
from grounding.search.said.transcript import QUESTION_MARKS, Transcript, deviations, running_total

SLIGHT_WORD = 0.45


class SaidEvidence:
    """One query against the talk. A (C, 4) curve holds each cue, then the three passages around it."""

    def __init__(self, transcript: Transcript, query: str, embedding: np.ndarray) -> None:
        self.transcript, self.embedding = transcript, embedding
        match = transcript.words.match(query)
        shares = match.weights / match.weights.sum()
        mentions = np.minimum(match.counts.T, 1)

        self.meaning = self._cosines(transcript.embeddings @ embedding, transcript.plain_norms)
        self.subject = self._cosines(
            transcript.own @ unit(transcript.particular(embedding)), transcript.own_norms
        )
        counts = np.maximum(transcript.over_passages(match.counts.T), 0)
        # Repeating a word helps less and less, as in BM25.
        self.wording = np.column_stack([mentions @ shares, (1.3 * counts / (counts + 0.5)) @ shares])
        self.quoted_cues = np.flatnonzero(match.phrase == 1 if len(shares) > 1 else [])
        """Those in which the whole query is spoken word for word."""
        is_exact = match.counts[:, self.quoted_cues].sum(axis=1).min() >= 1
        self.is_fragment = is_exact and len(shares) > 2 and match.weights[[0, -1]].min() < SLIGHT_WORD
        """It is spoken just so, and begins or ends on a slight word, as a title seldom does."""
        self.verbatim = np.minimum(match.run, 8) / 8
        subject = deviations(self.subject, 0.01)
        self.fit = (deviations(self.meaning, 0.01) + subject + deviations(self.wording, 0.02)) / 3

        # Talk that resembles the best passage belongs to it, even where the query's words have stopped.
        focus = np.exp(8 * (self.fit[:, 1] - self.fit[:, 1].max())) * transcript.weights
        echo = self._cosines(transcript.own @ unit(focus @ transcript.own), transcript.own_norms)[:, 1:]
        # A subject is named when it is brought up, so first mentions count most.
        fresh = (mentions / (1 + running_total(match.counts.T)[:-1])) @ shares

        line = [self.meaning[:, 0], self.wording[:, 0], self.fit[:, 0], match.phrase, match.quoted, fresh]
        exact = match.phrase * match.quoted
        self._averaged = np.column_stack([*line, transcript.manner])
        self._peaked = np.column_stack(
            [
                *line,
                *(curve[:, 1:] for curve in (self.meaning, self.wording, self.fit)),
                subject,
                np.exp(4 * (self.fit - self.fit.max(axis=0))),
                echo,
                self.verbatim,
                exact,
            ]
        )
        # What tells a quoted line from a question or a title.
        self._overall = np.array(
            [
                *self.meaning[:, ::2].max(axis=0),
                *(curve.max() for curve in (self.wording[:, 0], match.phrase, exact, self.verbatim)),
                np.log(len(shares)) / 3,
                query.endswith(QUESTION_MARKS),
                np.log(transcript.ends.max() / 300 + 0.01) / 3,
            ]
        )

    def evidence(self, edges: np.ndarray) -> np.ndarray:
        """(T, channels) for the T steps between `edges`, which may be of any length and cover any stretch."""
        transcript, steps, seconds = self.transcript, len(edges) - 1, np.diff(edges)
        cues = self.cues_within(edges[0], edges[-1])
        first = np.searchsorted(edges, transcript.starts[cues], "right") - 1
        last = np.searchsorted(edges, transcript.ends[cues], "left") - 1

        # One row for each step that each cue touches.
        low = np.maximum(first, 0)
        counts = np.minimum(last, steps - 1) - low + 1
        cue = np.repeat(cues, counts)
        step = np.arange(counts.sum()) + np.repeat(low + counts - counts.cumsum(), counts)
        overlap = np.minimum(transcript.ends[cue], edges[step + 1]) - np.maximum(
            transcript.starts[cue], edges[step]
        )

        averages = _pool(np.add, self._averaged[cue] * (overlap / seconds[step])[:, None], step, steps)
        return np.column_stack(
            [
                _pool(np.maximum, self._peaked[cue], step, steps),
                averages.clip(-3, 3),  # Subtitles can pile many cues on one moment.
                _pool(np.maximum, transcript.openings[cues[first >= 0]], first[first >= 0], steps),
                _pool(np.maximum, transcript.closings[cues[last < steps]], last[last < steps], steps),
                np.full(steps, np.log(seconds.mean() / 4) / 2),
                np.broadcast_to(self._overall, (steps, len(self._overall))),
            ]
        ).astype(np.float32)

    def cues_within(self, start: float, end: float) -> np.ndarray:
        return np.flatnonzero((self.transcript.ends > start) & (self.transcript.starts < end))

    def strength(self) -> np.ndarray:
        """(C,) from 0 to 1 on a scale that holds across videos: 1 is the query word for word."""
        likeness = (self.meaning[:, :2].mean(axis=1) - 0.25) / 0.5
        return np.maximum((likeness.clip(0) + self.wording[:, 0]) / 2, self.meaning[:, 0] ** 4).clip(0, 1)

    def lane(self, edges: np.ndarray) -> np.ndarray:
        """(T,) the strength of the best line in each step."""
        lane = np.zeros(len(edges) - 1)
        firsts = np.searchsorted(edges[1:], self.transcript.starts, "right")
        lasts = np.searchsorted(edges[:-1], self.transcript.ends)
        for first, last, strength in zip(firsts, lasts, self.strength(), strict=True):
            np.maximum(lane[first:last], strength, out=lane[first:last])
        return lane

    def quote(self, start: float, end: float) -> str | None:
        """The line that fits best among those mostly within the span, or that fill most of it."""
        transcript, cues = self.transcript, self.cues_within(start, end)
        overlap = np.minimum(transcript.ends[cues], end) - np.maximum(transcript.starts[cues], start)
        cues = cues[2 * overlap >= np.minimum(transcript.ends[cues] - transcript.starts[cues], end - start)]
        if not len(cues):
            return None
        return transcript.cues[cues[np.argmax(self.meaning[cues, 0] + self.wording[cues, 0])]].text

    def _cosines(self, products: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """A vector's (C,) products with the cues -> those, then its cosines with the passages' means."""
        return np.column_stack(
            [products, self.transcript.over_passages(products * self.transcript.weights) / norms]
        )


def _pool(how: np.ufunc, rows: np.ndarray, step: np.ndarray, steps: int) -> np.ndarray:
    """Combines the rows that fall in each step. A step with none gets zeros."""
    pooled = np.zeros((steps, rows.shape[1]), np.float32)
    order = np.argsort(step, kind="stable")
    filled, firsts = np.unique(step[order], return_index=True)
    pooled[filled] = how.reduceat(rows[order], firsts)
    return pooled
