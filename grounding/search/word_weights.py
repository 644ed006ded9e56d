"""Which words of a query mattered, found by leaving each out."""

import numpy as np

from grounding.answer import Answer, Heatmap, Moment
from grounding.grounder import Grounder
from grounding.query import Query
from grounding.source import Source

MOST_WORDS = 40
"""Each word costs a search."""


def weigh_words(grounder: Grounder, source: Source, query: Query, answer: Answer) -> list[tuple[str, float]]:
    """Each word, and how far the heatmap over the best moment falls without it."""
    if query.picture is not None or not answer.moments:
        return []
    words, best = query.text.split(), answer.moments[0]

    def heatmap_of(text: str) -> Heatmap:
        return grounder.search(source, Query(text)).answer(text, 1).heatmap

    def heat_without(index: int) -> float:
        rest = " ".join(words[:index] + words[index + 1 :])
        return heat_over(best, heatmap_of(rest)) if rest else 0.0

    whole = heat_over(best, heatmap_of(query.text))
    return [(word, whole - heat_without(index)) for index, word in enumerate(words[:MOST_WORDS])]


def heat_over(moment: Moment, heatmap: Heatmap) -> float:
    return float(np.interp(np.linspace(moment.start, moment.end, 50), heatmap.times, heatmap.scores).mean())
