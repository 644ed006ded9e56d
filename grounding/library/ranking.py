"""Puts the moments of many videos in one order, by the probability that each is the one wanted.

A grounder's confidence takes it that the thing is in the video, so it cannot compare videos by itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from grounding.answer import Answer, Moment
from grounding.checkpoint import Checkpoint
from grounding.library.stretches import Stretch
from grounding.search.logistic import probability
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence
from grounding.search.seen.footage import Footage
from grounding.search.seen.judge import level
from grounding.source import Source

SEEN_WEIGHTS = np.array([-2.56, 0.6, 0.53, 0.54, 0.45])
"""For `seen_features`, as `python -m benchmarks.library.ranking` fits them to training clips."""
LONGEST_SECONDS = 30
"""The training clips are no longer, so more length earns nothing."""


@dataclass(frozen=True)
class LibraryMoment:
    video: Path
    start: float
    end: float
    confidence: float
    """From 0 to 1: that this is both the right video and the right span."""
    quote: str | None
    """The line spoken in the span that fits the query best."""
    peak: float
    """When the picture fits best, for a thumbnail; the middle of what was found by its words."""
    available: bool
    """False while the file is not there as it was indexed, as when its drive is unplugged."""


@dataclass(frozen=True)
class LibraryAnswer:
    query: str
    found: bool
    """If not, the moments are only the nearest guesses."""
    moments: list[LibraryMoment]
    """Best first. Those of one video never overlap."""
    matches: list[LibraryMoment]
    """The moments that are taken to be real, however many, best first. `moments` begins with them."""


@dataclass(frozen=True)
class Grounded:
    stretch: Stretch
    source: Source
    wanted: EncodedQuery
    answer: Answer

    @property
    def is_said(self) -> bool:
        """GMU answers alone where the query is about the picture, whatever is being said."""
        return bool(self.source.cues) and "PEARL" in self.answer.model

    @cached_property
    def seen(self) -> SeenEvidence:
        assert self.source.pictures
        pictures = self.source.pictures.look(self.source.pictures.glance)
        return SeenEvidence(
            Footage(pictures.steps, pictures.embeddings, self.source.duration, _bank()), self.wanted
        )

    def match(self, moment: Moment) -> float:
        """How well its pictures fit, on a scale that holds across videos."""
        return level(self.seen.fit[self.seen.footage.rows(moment.start, moment.end)])

    def peak(self, moment: Moment) -> float:
        if self.is_said:
            return (moment.start + moment.end) / 2
        rows = self.seen.footage.rows(moment.start, moment.end)
        second = self.seen.footage.steps[rows][self.seen.fit[rows].argmax()]
        return float(np.clip(second + 0.5, moment.start, moment.end))


def rank(query: str, grounded: Sequence[Grounded], top: int) -> LibraryAnswer:
    seen = [one for one in grounded if one.answer.moments and not one.is_said]
    said = [one for one in grounded if one.is_said]
    # The weights were fitted to queries that the library does show.
    shown = max((one.answer.presence for one in seen), default=0)
    chances = [shown * probability(SEEN_WEIGHTS, features) for features in seen_features(seen)]
    chances += [said_chances(one.answer, rivals=len(said)) for one in said]
    moments = [moment for pair in zip(seen + said, chances, strict=True) for moment in _place(*pair)]
    best: list[LibraryMoment] = []
    for one in sorted(moments, key=lambda one: (-one.confidence, one.video, one.start)):
        if len(best) < top and not any(_overlap(one, better) for better in best):
            best.append(one)
    found = any(one.answer.found for one in grounded)
    matches = [one for one in best if found and one.confidence >= 0.4 * best[0].confidence]
    return LibraryAnswer(query, found, best, matches)


def seen_features(grounded: Sequence[Grounded]) -> list[np.ndarray]:
    """For each, (moments, 5): how the pictures match beside the library's best, and the grounder's view."""
    matches = [np.array([one.match(moment) for moment in one.answer.moments]) for one in grounded]
    best = max(map(np.max, matches), default=0)
    return [
        np.column_stack(
            [
                np.ones(len(match)),
                match - best,
                np.full(len(match), _log_odds(one.answer.presence)),
                np.log([moment.confidence + 1e-3 for moment in one.answer.moments]),
                np.log(
                    [min(moment.end - moment.start, LONGEST_SECONDS) / 10 for moment in one.answer.moments]
                ),
            ]
        )
        for one, match in zip(grounded, matches, strict=True)
    ]


def said_chances(answer: Answer, rivals: int) -> np.ndarray:
    """`presence` starts from even odds, but here the video is only one of several that may hold the thing."""
    holds = answer.presence / (answer.presence + rivals * (1 - answer.presence))
    return holds * np.array([moment.confidence for moment in answer.moments])


def _place(grounded: Grounded, chances: np.ndarray) -> list[LibraryMoment]:
    """On the whole video's clock. A moment that the grounder rules out stays ruled out."""
    stretch, available = grounded.stretch, grounded.stretch.entry.is_available()
    return [
        LibraryMoment(
            stretch.entry.path,
            round(stretch.start + moment.start, 3),
            min(round(stretch.start + moment.end, 3), stretch.end),
            round(float(chance), 6) if moment.confidence else 0.0,
            moment.quote,
            round(stretch.start + grounded.peak(moment), 3),
            available,
        )
        for moment, chance in zip(grounded.answer.moments, chances, strict=True)
    ]


def _log_odds(chance: float) -> float:
    return float(np.log((chance + 1e-4) / (1 - chance + 1e-4)))


def _overlap(a: LibraryMoment, b: LibraryMoment) -> bool:
    return a.video == b.video and a.start < b.end and b.start < a.end


@cache
def _bank() -> np.ndarray:
    return Checkpoint.load("gmu").arrays["bank"].astype(np.float32)
