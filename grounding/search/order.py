"""Queries that place one thing by another: "A, then B", "A before B" and "A after B" all look for A."""

import re
from dataclasses import dataclass, replace

import numpy as np

from grounding.answer import Answer, Explanation, Moment
from grounding.grounder import Grounder
from grounding.query import Query
from grounding.search.heatmap import reweigh
from grounding.source import Source
from grounding.spans import iou

JUST = r"(?:(?:just|right|shortly|immediately) )?"
FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{JUST}(?P<link>before|after) (?P<other>[^,]+), (?P<main>.+)",
        r"(?:first,? )?(?P<main>.+?)[,;.] (?:and )?(?P<link>then|followed by),? (?P<other>.+)",
        rf"(?:first,? )?(?P<main>.+?),? (?:and )?{JUST}(?P<link>then|followed by|before|after) (?P<other>.+)",
    )
]
CONSIDERED = 50
DOUBT = 0.1
"""How much an occurrence still counts when nothing is found on the right side of it."""
NEARBY_SECONDS = 20.0
COLD = 0.02
"""A part whose heatmap stays below this, such as "dark" in "after dark", is no event of its own."""
FULL_SUPPORT = 0.1


@dataclass(frozen=True)
class Order:
    main: str
    other: str
    main_comes_first: bool

    @classmethod
    def parse(cls, query: Query) -> "Order | None":
        match = next(filter(None, (form.fullmatch(query.text) for form in FORMS)), None)
        if query.picture is not None or match is None:
            return None
        return cls(match["main"], match["other"], match["link"].lower() != "after")

    def fit(self, main: Moment, other: Moment) -> float:
        """From 0 to 1: on the right side, and the nearer the better."""
        first, second = (main, other) if self.main_comes_first else (other, main)
        if first.start + first.end >= second.start + second.end or overlap(first, second) > 0.3:
            return 0.0
        return float(np.exp(-max(second.start - first.end, 0) / NEARBY_SECONDS))


def overlap(a: Moment, b: Moment) -> float:
    return float(iou((a.start, a.end), (b.start, b.end)))


class Ordered(Grounder):
    """Looks for each part alone, and puts first the occurrence that has the other part on the right side."""

    def __init__(self, inner: Grounder) -> None:
        self.inner, self.listens = inner, inner.listens

    def prepare(self) -> None:
        self.inner.prepare()

    def preview(self, source: Source, query: Query, top: int) -> Answer | None:
        return self.inner.preview(source, query, top)

    def ground(self, source: Source, query: Query, top: int) -> Answer:
        order = Order.parse(query)
        answer = order and self._in_order(source, order)
        if not answer:
            return self.inner.ground(source, query, top)
        return replace(answer, query=query.text, moments=answer.moments[:top])

    def explain(self, source: Source, query: Query) -> Explanation:
        order = Order.parse(query)
        if not (order and self._in_order(source, order)):
            return self.inner.explain(source, query)
        return replace(self.inner.explain(source, Query(order.main)), answer=self.ground(source, query, 5))

    def _in_order(self, source: Source, order: Order) -> Answer | None:
        """None unless the parts are two things in two places, which "a dog runs after a ball" is not."""
        main, other = (
            self.inner.ground(source, Query(part), CONSIDERED) for part in (order.main, order.other)
        )
        if not (main.moments and other.moments) or overlap(main.moments[0], other.moments[0]) > 0.5:
            return None
        support = np.array([sum(b.confidence * order.fit(a, b) for b in other.moments) for a in main.moments])
        if max(other.heatmap.scores) < COLD:
            return None
        if not support.any():
            return replace(main, presence=0.0, moments=[replace(one, confidence=0.0) for one in main.moments])
        before = np.array([moment.confidence for moment in main.moments]) + 1e-9
        backing = (before * support).max() / before.max()
        after = before * (support + DOUBT * support.max())
        after = (after / after.sum() * min(before.sum(), 1) * min(backing / FULL_SUPPORT, 1)).clip(max=0.99)
        moments = [
            replace(main.moments[index], confidence=round(float(after[index]), 4))
            for index in np.argsort(-after)
        ]
        return replace(
            main,
            presence=min(main.presence, float(2 * backing / FULL_SUPPORT)),
            moments=moments,
            heatmap=reweigh(main.heatmap, main.moments, after / after.max()),
        )
