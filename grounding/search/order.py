"""Queries that place one thing by another: "A, then B", "A before B" and "A after B" all look for A."""

import re
from dataclasses import dataclass, replace

import numpy as np

from grounding.findings import Candidate, Findings, heat_edges
from grounding.grounder import Grounder, Workings
from grounding.query import Query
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
NO_EVENT = re.compile(r"(?:its|his|her|their|my|our|your) ", re.IGNORECASE)
"""In "a cat after its bath", the second part describes the first."""
NEARBY_SECONDS = 20.0
OUT_OF_ORDER = 0.05
"""How much an occurrence still counts when nothing is found on the right side of it."""


@dataclass(frozen=True)
class Order:
    main: str
    other: str
    main_comes_first: bool

    @classmethod
    def parse(cls, query: Query) -> "Order | None":
        match = next(filter(None, (form.fullmatch(query.text) for form in FORMS)), None)
        if query.picture is not None or match is None or NO_EVENT.match(match["other"]):
            return None
        return cls(match["main"], match["other"], match["link"].lower() != "after")

    def fit(self, main: Candidate, other: Candidate) -> float:
        """From 0 to 1: on the right side, and the nearer the better."""
        first, second = (main, other) if self.main_comes_first else (other, main)
        if sum(first.span) >= sum(second.span) or iou(first.span, second.span) > 0.3:
            return 0.0
        return float(np.exp(-max(second.start - first.end, 0) / NEARBY_SECONDS))


class Ordered(Grounder):
    """Looks for each part alone, and puts first the occurrence that has the other part on the right side."""

    def __init__(self, inner: Grounder) -> None:
        self.inner, self.listens = inner, inner.listens

    def prepare(self) -> None:
        self.inner.prepare()

    def preview(self, source: Source, query: Query) -> Findings | None:
        return self.inner.preview(source, query)

    def search(self, source: Source, query: Query) -> Findings:
        order = Order.parse(query)
        return (order and self._in_order(source, query, order)) or self.inner.search(source, query)

    def workings(self, source: Source, query: Query) -> Workings:
        order = Order.parse(query)
        in_order = order and self._in_order(source, query, order)
        return self.inner.workings(source, replace(query, text=order.main) if order and in_order else query)

    def _in_order(self, source: Source, query: Query, order: Order) -> Findings | None:
        """None unless the parts are two things in two places, which "a dog runs after a ball" is not."""
        other = self.inner.search(source, Query(order.other))
        if not other.matches:
            return None
        main = self.inner.search(source, replace(query, text=order.main))
        if iou(main.candidates[0].span, other.candidates[0].span) > 0.5:
            return None
        anchors = other.matches
        fits = np.array([max(b.support * order.fit(a, b) for b in anchors) for a in main.candidates])
        is_in_order = fits[[any(one is match for match in main.matches) for one in main.candidates]].any()
        weights = (
            np.maximum(fits / fits.max(), OUT_OF_ORDER) if is_in_order else np.full(len(fits), OUT_OF_ORDER)
        )
        candidates = [
            replace(one, confidence=one.confidence * weight, support=one.support * weight)
            for one, weight in zip(main.candidates, weights.tolist(), strict=True)
        ]
        edges = heat_edges(main.duration)
        dimming = np.full(len(edges) - 1, OUT_OF_ORDER)
        for one, weight in zip(main.candidates, weights, strict=True):
            dimming[(edges[1:] > one.start) & (edges[:-1] < one.end)] = weight
        return replace(
            main,
            candidates=sorted(candidates, key=lambda one: -one.confidence),
            presence=main.presence * (1 if is_in_order else OUT_OF_ORDER),
            lanes={name: lane * np.sqrt(dimming) for name, lane in main.lanes.items()},
        )
