"""Answers from the pictures alone, with an `open` checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from extractors.errors import InputError
from extractors.pictures.close_ups import Regions
from extractors.pictures.index import PictureIndex
from extractors.runtime.scheduler import LANES
from extractors.runtime.worker import warm_up
from grounding.answer import Answer, Explanation, Moment
from grounding.checkpoint import Checkpoint
from grounding.encoders import Encoders
from grounding.example import Example, collate
from grounding.grounder import Grounder, explanation
from grounding.models.network import Network, Scores
from grounding.query import Query
from grounding.search.heatmap import answer_heat, as_heatmap, heat_edges
from grounding.search.order import Ordered
from grounding.search.seen.boundaries import refine, trim
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence, mirror, seen_lane
from grounding.search.seen.footage import Footage, uncutness
from grounding.search.seen.judge import Candidate, rate
from grounding.search.seen.presence import Presence
from grounding.search.seen.repeats import showings
from grounding.search.seen.windows import (
    CELLS,
    ONE_WINDOW_SECONDS,
    choose_windows,
    close_look_budget,
    distinct,
    propose,
    steps_to_look_at,
    with_showings,
)
from grounding.source import Source
from grounding.spans import in_cells
from grounding.vocabulary import Vocabulary

CLOSE_LOOKS = (0.7, 1.0)
"""The share of its budget that a search may have spent after each round of looking closely."""
SURELY_ABSENT = 0.1
"""Confidence takes it that the thing is there, until presence falls below this."""
CUT_CHANGE = 0.03
"""A frame that differs from the last by this much, of 1, is where a boundary nearby belongs."""


def picture_example(
    seen: SeenEvidence, edges: np.ndarray, span: tuple[float, float] | None = None
) -> Example:
    cells = None if span is None else in_cells(span, edges)
    return Example(seen.evidence(edges), seen.wanted.tokens, seen.wanted.words, span=cells)


def run_network(network: Network, examples: Sequence[Example]) -> Scores:
    with torch.inference_mode():
        return network(collate(examples, next(network.parameters()).device))


def score_windows(network: Network, seen: SeenEvidence, grids: Sequence[np.ndarray]) -> np.ndarray:
    return run_network(network, [picture_example(seen, edges) for edges in grids]).spans.cpu().numpy()


def score_both_ways(network: Network, seen: SeenEvidence, grids: Sequence[np.ndarray]) -> np.ndarray:
    """A scene between cuts is the same played backwards, which gives a second opinion for nearly nothing."""
    examples = [picture_example(seen, edges) for edges in grids]
    examples += [replace(example, visual=mirror(example.visual)) for example in examples]
    forwards, backwards = np.split(run_network(network, examples).spans.cpu().numpy(), 2)
    return np.sqrt(forwards) * np.sqrt(backwards[:, ::-1, ::-1].swapaxes(1, 2))


@dataclass(frozen=True)
class Findings:
    seen: SeenEvidence
    ranked: list[Candidate]
    presence: float


class PictureGrounder(Grounder):
    looks_both_ways = True

    def __init__(self, checkpoint: Checkpoint, encoders: Encoders) -> None:
        self.network, self.encoder = checkpoint.network.to(encoders.device), encoders.pictures
        self.name = type(self.network).__name__
        self.vocabulary = Vocabulary(checkpoint.vocabulary)
        self.bank = checkpoint.arrays["bank"].astype(np.float32)
        self.presence, self.arrays = Presence(checkpoint.arrays), checkpoint.arrays
        self.rules = not checkpoint.pipeline.get("fine_tuned")
        """A user's labels, not our rules, say where their moments start and end."""

    def prepare(self) -> None:
        warm_up(LANES, "extractors.media.decoding")
        self.encoder.load()

    def ground(self, source: Source, query: Query, top: int) -> Answer:
        return self._answer(query, self.search(source, query), top)

    def preview(self, source: Source, query: Query, top: int) -> Answer | None:
        pictures = self._pictures(source)
        if pictures.seen() in (0, 1):  # Once all is indexed, a preview would take as long as the answer.
            return None
        seen = SeenEvidence(
            self._footage(source, np.flatnonzero(pictures.known())), self._wanted(source, query)
        )
        ranked = self._rank(seen, self._propose(seen, choose_windows(seen)))
        return self._answer(query, Findings(seen, ranked, self.presence(seen)), top)

    def explain(self, source: Source, query: Query) -> Explanation:
        findings = self.search(source, query)
        edges = findings.ranked[0].edges
        scores = run_network(self.network, [picture_example(findings.seen, edges)])
        return explanation(self._answer(query, findings, top=5), edges, scores)

    def search(self, source: Source, query: Query) -> Findings:
        """A glance, a close look at the likeliest places, and the boundaries moved onto their cuts."""
        wanted, footage = self._wanted(source, query), self.glance(source)
        seen = SeenEvidence(footage, wanted)
        windows = choose_windows(seen)
        proposed = self._propose(seen, windows)
        ranked = self._rank(seen, proposed)
        budget = 0 if footage.regions else close_look_budget(source.duration)
        for share in CLOSE_LOOKS:
            spent = len(seen.footage.steps) - len(footage.steps)
            if len(more := steps_to_look_at(ranked, seen, share * budget - spent)):
                seen = SeenEvidence(self._footage(source, np.union1d(seen.footage.steps, more)), wanted)
                changed = [
                    (start, end) for start, end in windows if ((more + 1 > start) & (more < end)).any()
                ]
                proposed = [one for one in proposed if one.window not in changed] + self._propose(
                    seen, changed
                )
                ranked = self._rank(seen, proposed)
        ranked = with_showings(ranked, [self._refine(seen, one) for one in showings(seen, ranked)])
        ranked = [self._snap(source, seen.footage, candidate) for candidate in ranked]
        return Findings(seen, [one for one in ranked if one.end > one.start], self.presence(seen))

    def glance(self, source: Source) -> Footage:
        """What every search of this video starts from."""
        if (self, "glance") not in source.memo:
            pictures = self._pictures(source)
            regions = pictures.look_closer(source.cancelled)
            source.memo[self, "glance"] = self._footage(source, pictures.first_look, regions)
        return source.memo[self, "glance"]

    def _propose(self, seen: SeenEvidence, windows: Sequence[tuple[float, float]]) -> list[Candidate]:
        if not windows:
            return []
        both_ways = self.rules and self.looks_both_ways and uncutness(seen.footage.embeddings) < 0.5
        score = partial(score_both_ways if both_ways else score_windows, self.network)
        candidates = propose(seen, windows, self.network.grid or CELLS, score, rules=self.rules)
        return [self._refine(seen, one) for one in candidates]

    def _rank(self, seen: SeenEvidence, candidates: Sequence[Candidate]) -> list[Candidate]:
        return distinct(rate(self.arrays["confidence"], seen, candidates))

    def _refine(self, seen: SeenEvidence, candidate: Candidate) -> Candidate:
        if not self.rules:
            return candidate
        refined = refine(seen, candidate, self.arrays["boundary"])
        # Trimming finds a few seconds in a long video, but in a short one it shortens whole scenes.
        return trim(seen, refined) if seen.footage.duration > ONE_WINDOW_SECONDS else refined

    def _snap(self, source: Source, footage: Footage, candidate: Candidate) -> Candidate:
        """Where the pictures around a boundary are a second apart, finds the very frame of the cut."""
        pictures = self._pictures(source)

        def snapped(time: float) -> float:
            pair = np.array([-1, 0]) + round(time)
            if (
                not 0 < time < source.duration
                or abs(time - pair[1]) > 0.01
                or not np.isin(pair, footage.steps).all()
            ):
                return time
            cut, change = pictures.sharpest_change(*pictures.look(pair, source.cancelled).times)
            return cut if change >= CUT_CHANGE else time

        return replace(candidate, start=snapped(candidate.start), end=snapped(candidate.end))

    def _answer(self, query: Query, findings: Findings, top: int) -> Answer:
        duration, presence = findings.seen.footage.duration, findings.presence
        doubt = min(presence / SURELY_ABSENT, 1)
        moments = [
            Moment(round(one.start, 3), min(round(one.end, 3), duration), round(doubt * one.confidence, 4))
            for one in findings.ranked
        ]
        edges = heat_edges(duration)
        lane = seen_lane(findings.seen, edges, presence)
        heatmap = as_heatmap(edges, answer_heat(edges, lane, moments, presence))
        lanes = {"seen": as_heatmap(edges, lane)}
        return Answer(query.text, duration, presence, moments[:top], heatmap, self.name, lanes)

    def _footage(self, source: Source, steps: np.ndarray, regions: Regions | None = None) -> Footage:
        embeddings = self._pictures(source).look(steps, source.cancelled).embeddings
        return Footage(steps, embeddings, source.duration, self.bank, regions)

    def _wanted(self, source: Source, query: Query) -> EncodedQuery:
        return EncodedQuery.of(query, self.encoder, self.vocabulary)

    def _pictures(self, source: Source) -> PictureIndex:
        if source.pictures is None:
            raise InputError(f"{source.name} has no picture for {self.name} to search; use the model auto.")
        return source.pictures


def open_grounder(checkpoint: Checkpoint, encoders: Encoders) -> Grounder:
    return Ordered(PictureGrounder(checkpoint, encoders))
