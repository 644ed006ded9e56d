"""Has a vision-language model check the best candidates, since embeddings let the noun carry a match."""

from collections.abc import Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial

import numpy as np

from extractors.errors import ModelError
from extractors.media.frames import read_frames
from extractors.runtime.jobs import run_now
from grounding.encoders import Encoders
from grounding.findings import Candidate, Findings
from grounding.query import Query
from grounding.search.logistic import probability
from grounding.source import Source

WEIGHTS = "second_look"
"""The checkpoint's array: how `presence`, then `confidence`, weigh the checker against the network."""
MOST_LOOKS = 2
RIVAL = 0.2
"""A candidate with less than this share of the best one's confidence is not worth a look."""
DOUBT = 0.02
"""A presence within this of 0 or 1 is beyond doubt."""


def in_doubt(findings: Findings) -> list[Candidate]:
    """The first candidates, if a look at them could change the answer."""
    first = findings.candidates[:MOST_LOOKS]
    rivals = [one for one in first if one.confidence >= RIVAL * first[0].confidence]
    is_settled = findings.presence < DOUBT or (findings.presence > 1 - DOUBT and len(rivals) == 1)
    return [] if is_settled else rivals


def features(before: float, score: float) -> np.ndarray:
    """From the network's probability, and the checker's score."""
    before = float(np.clip(before, 1e-4, 1 - 1e-4))
    return np.array([1, np.log(before / (1 - before)), score])


def revised(findings: Findings, scores: list[float], weights: np.ndarray) -> Findings:
    """`scores` are those of the first candidates. No other can pass them."""
    checked = [
        replace(one, confidence=float(probability(weights[1], features(one.confidence, score))))
        for one, score in zip(findings.candidates, scores, strict=False)
    ]
    checked.sort(key=lambda one: -one.confidence)
    others = [
        replace(one, confidence=min(one.confidence, checked[-1].confidence))
        for one in findings.candidates[len(checked) :]
    ]
    presence = float(probability(weights[0], features(findings.presence, max(scores))))
    return replace(findings, candidates=checked + others, presence=presence, check="done")


class SecondLook:
    def __init__(self, arrays: Mapping[str, np.ndarray], encoders: Encoders) -> None:
        self.weights, self.encoders = arrays.get(WEIGHTS), encoders

    def __call__(self, findings: Findings, source: Source, query: Query) -> Findings:
        if self.weights is None or query.picture is not None or not (doubtful := in_doubt(findings)):
            return findings
        if not query.second_look:
            return replace(findings, check="pending")
        try:
            return revised(findings, self.look(source, query, doubtful), self.weights)
        except ModelError:
            return replace(findings, check="unavailable")

    def look(self, source: Source, query: Query, candidates: list[Candidate]) -> list[float]:
        """How far the checker leans to yes, for the picture of each candidate that fits best."""
        if not source.media:
            raise ModelError(f"{source.name} is not at hand, so it cannot be checked.")
        checker = self.encoders.checker
        times = [one.start if one.peak is None else one.peak for one in candidates]
        frames = read_frames(source.media, times, (checker.side, checker.side))

        def score(frame: np.ndarray) -> float:
            if source.cancelled.is_set():
                raise CancelledError
            return checker.score(frame[None], query.text)

        return run_now(source.pictures or self, [partial(score, frame) for frame in frames])
