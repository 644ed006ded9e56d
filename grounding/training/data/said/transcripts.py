"""The transcripts that training draws from: whole, cut short and joined into hours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grounding.search.said.transcript import Transcript
from grounding.training.data.said.recordings import LabelledQuery, Recording, fit_signposts, join

FOLDS = 4
EXCERPTED, JOINED = 0.14, 0.05
QUOTED, QUOTED_IN_REMADE = 0.2, 0.48
"""How often the query quotes a line: in a whole transcript, and in an excerpt or a joined one."""


@dataclass(frozen=True)
class LabelledTranscript:
    recording: Recording
    transcript: Transcript


class Transcripts:
    """`styles` weighs the data sets. The signposts are fitted here unless they are given."""

    def __init__(
        self, recordings: Sequence[Recording], styles: Sequence[float], signposts: np.ndarray | None = None
    ) -> None:
        self.styles = np.array(styles) / sum(styles)
        self.signposts = fit_signposts(recordings, len(styles)) if signposts is None else signposts
        self.whole: list[LabelledTranscript] = []
        for fold in range(FOLDS):
            # Signposts fitted to a recording itself would look more reliable than they are.
            others = [one for index, one in enumerate(recordings) if index % FOLDS != fold]
            fitted = fit_signposts(others, len(styles)) if signposts is None else signposts
            for one in recordings[fold::FOLDS]:
                self.whole.append(LabelledTranscript(one, Transcript(one.cues, one.embeddings, fitted)))
        self._by_style = [[one for one in self.whole if one.recording.style == s] for s in range(len(styles))]

        rng = np.random.default_rng(0)
        excerpts = (_excerpt(rng, self.pick(rng).recording) for _ in range(3 * len(recordings)))
        self._excerpts = [self.prepare(one) for one in excerpts if one.cues and one.asks]
        self._excerpts.sort(key=lambda one: one.recording.duration)
        self._excerpt_seconds = np.array([one.recording.duration for one in self._excerpts])
        joins = ([self.pick(rng).recording for _ in range(10)] for _ in range(len(recordings) // 30 + 1))
        self._joined = [self.prepare(join(parts)) for parts in joins]

    def prepare(self, recording: Recording) -> LabelledTranscript:
        return LabelledTranscript(recording, Transcript(recording.cues, recording.embeddings, self.signposts))

    def pick(self, rng: np.random.Generator) -> LabelledTranscript:
        transcripts = self._by_style[rng.choice(len(self.styles), p=self.styles)] or self.whole
        return transcripts[rng.integers(len(transcripts))]

    def ask(self, rng: np.random.Generator) -> tuple[LabelledTranscript, LabelledQuery]:
        form = rng.random()
        remade = self._excerpts if form < EXCERPTED else self._joined if form < EXCERPTED + JOINED else None
        transcript = remade[rng.integers(len(remade))] if remade else self.pick(rng)
        quotes = rng.random() < (QUOTED_IN_REMADE if remade else QUOTED)
        asks = [ask for ask in transcript.recording.asks if ask.quotes == quotes] or transcript.recording.asks
        return transcript, asks[rng.integers(len(asks))]

    def about_as_long(self, rng: np.random.Generator, seconds: float) -> LabelledTranscript:
        place = np.searchsorted(self._excerpt_seconds, seconds * rng.uniform(0.8, 1.2))
        return self._excerpts[int(np.clip(place + rng.integers(-20, 5), 0, len(self._excerpts) - 1))]

    def unrelated(self, first: LabelledTranscript, second: LabelledTranscript) -> bool:
        """Within one data set, videos repeat each other; and a joined one holds some of every set."""
        joined = any(one is first or one is second for one in self._joined)
        return first.recording.style != second.recording.style and not joined


def _excerpt(rng: np.random.Generator, recording: Recording) -> Recording:
    """A short video around one of the last asks, which are the quotes."""
    start, end = recording.asks[-1 - rng.integers(min(len(recording.asks), 6))].span
    before, after = rng.dirichlet([1, 1]) * np.exp(rng.uniform(np.log(12), np.log(200)))
    return recording.excerpt(max(start - before, 0), min(end + after, recording.duration))
