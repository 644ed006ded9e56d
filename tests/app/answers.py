"""Answers that are made up, for tests of what is done with an answer."""

import numpy as np

from grounding.answer import Answer, Heatmap, Moment
from grounding.library.ranking import LibraryAnswer, LibraryMoment

DURATION = 48
"""That of the example video."""


def heat(duration, *spans):
    times = np.arange(duration) + 0.5
    hot = [any(start < time < end for start, end in spans) for time in times]
    return Heatmap(times.tolist(), np.where(hot, 0.9, 0.1).tolist())


def prepared(*matches, guesses=(), duration=DURATION, query="a cat", top=5, **fields):
    """The spans are best first."""
    sure = [Moment(*span, 0.9 - 0.4 * rank / len(matches)) for rank, span in enumerate(matches)]
    moments = [*sure, *(Moment(*span, 0.01) for span in guesses)][:top]
    heatmap = heat(duration, *matches)
    return Answer(query, duration, float(bool(sure)), moments, heatmap, "GMU", matches=sure, **fields)


def in_library(video, answer):
    def placed(moments):
        return [LibraryMoment(video, m.start, m.end, m.confidence, None, m.start, True) for m in moments]

    return LibraryAnswer(
        answer.query, answer.found, placed(answer.moments), placed(answer.matches), answer.check
    )
