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
"""The checkpoint's array that weighs the checker against the network."""
MOST_LOOKS = 2
DOUBT = 0.02
"""A presence within this of 0 or 1 is beyond doubt."""


def in_doubt(findings: Findings) -> list[Candidate]:
    """The first of those that are matches, or would be if the thing were found."""
    rivals = replace(findings, presence=1.0).matches[:MOST_LOOKS]
    is_settled = findings.presence < DOUBT or (findings.presence > 1 - DOUBT and len(rivals) == 1)
    return [] if is_settled else rivals


def features(presence: float, scores: list[float]) -> np.ndarray:
    presence = float(np.clip(presence, 1e-4, 1 - 1e-4))
    return np.array([1, np.log(presence / (1 - presence)), max(scores)])


class SecondLook:
    def __init__(self, arrays: Mapping[str, np.ndarray], encoders: Encoders) -> None:
        self.weights, self.encoders = arrays.get(WEIGHTS), encoders

    def __call__(self, findings: Findings, source: Source, query: Query) -> Findings:
        if self.weights is None or query.picture is not None or not (doubtful := in_doubt(findings)):
            return findings
        if not query.second_look:
            return replace(findings, check="pending")
        try:
            scores = self.look(source, query, doubtful)
        except ModelError:
            return replace(findings, check="unavailable")
        presence = float(probability(self.weights, features(findings.presence, scores)))
        return replace(findings, presence=presence, check="done")

    def look(self, source: Source, query: Query, candidates: list[Candidate]) -> list[float]:
        """How far the checker leans to yes, for the picture of each candidate that fits best."""
        if not source.media:
            raise ModelError(f"{source.name} is not at hand, so it cannot be checked.")
        checker, scores = self.encoders.checker, [0.0] * len(candidates)
        times = [one.start if one.peak is None else one.peak for one in candidates]
        frames = read_frames(source.media, times, (checker.side, checker.side))

        def score(index: int) -> None:
            if source.cancelled.is_set():
                raise CancelledError
            scores[index] = checker.score(frames[index : index + 1], query.text)

        run_now(source.pictures or self, [partial(score, index) for index in range(len(frames))])
        return scores
