"""Makes one answer of the findings in many videos."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from grounding.answer import Check
from grounding.findings import FOUND, Candidate, Findings
from grounding.library.stretches import Stretch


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
    check: Check = "off"
    """What became of the second look. It is "unavailable" without its model, or without the best file."""


@dataclass(frozen=True)
class Searched:
    stretch: Stretch
    findings: Findings

    def with_presence(self, presence: float) -> "Searched":
        """A span is right only if its video holds the thing, so its confidence changes in proportion."""
        scale = presence / max(self.findings.presence, 1e-12)
        candidates = [replace(one, confidence=one.confidence * scale) for one in self.findings.candidates]
        return Searched(self.stretch, replace(self.findings, presence=presence, candidates=candidates))


def among(presences: np.ndarray, videos: int) -> np.ndarray:
    """Each presence takes its video for the only one asked. This corrects them for being some of `videos`.

    If k videos hold the thing, each one's odds are k / `videos` of what they were. k is the largest number
    that then leaves k found: Benjamini and Hochberg's procedure, on odds.
    """

    def corrected(chances: np.ndarray, holders: np.ndarray | int) -> np.ndarray:
        weighed = chances * np.minimum(holders / max(videos, 1), 1)
        return weighed / (weighed + 1 - chances)

    counts = np.arange(1, len(presences) + 1)
    stand = corrected(np.sort(presences)[::-1], counts) >= FOUND
    return corrected(presences, int(counts[stand].max(initial=1)))


def ranked(searched: Sequence[Searched], videos: int) -> list[Searched]:
    """With presences and confidences that hold for a library of so many videos, best first."""
    presences = among(np.array([one.findings.presence for one in searched]), videos)
    weighed = map(Searched.with_presence, searched, presences.tolist())
    return sorted(
        weighed,
        key=lambda one: (
            not one.findings.matches,
            -one.findings.candidates[0].confidence,
            one.stretch.entry.path,
        ),
    )


def answer_of(query: str, searched: Sequence[Searched], top: int, check: Check) -> LibraryAnswer:
    """The decoder has said which of each video's candidates are matches, and their order there is kept."""
    matches, guesses = [], []
    for one in searched:
        taken = {match.span for match in one.findings.matches}
        others = [candidate for candidate in one.findings.candidates if candidate.span not in taken]
        matches.append(_moments(one.stretch, one.findings.matches))
        guesses.append(_moments(one.stretch, others[:top]))
    real, others_in_order = (
        list(heapq.merge(*lists, key=lambda moment: -moment.confidence)) for lists in (matches, guesses)
    )
    return LibraryAnswer(query, bool(real), (real + others_in_order)[:top], real, check)


def _moments(stretch: Stretch, candidates: Sequence[Candidate]) -> list[LibraryMoment]:
    """On the whole video's clock."""
    available = stretch.entry.is_available()
    return [
        LibraryMoment(
            stretch.entry.path,
            round(stretch.start + one.start, 3),
            min(round(stretch.start + one.end, 3), stretch.end),
            float(f"{min(one.confidence, 1):.4g}"),  # A guess in a large library is far below 1e-4.
            one.quote,
            round(stretch.start + (sum(one.span) / 2 if one.peak is None else one.peak), 3),
            available,
        )
        for one in candidates
    ]
