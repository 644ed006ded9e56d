"""Finds what is seen: evidence from the pictures, a network's scores, and their candidates."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from extractors.errors import InputError
from extractors.pictures.index import PictureIndex
from extractors.runtime.scheduler import LANES
from extractors.runtime.worker import warm_up
from grounding.checkpoint import Checkpoint
from grounding.encoders import Encoders
from grounding.findings import Candidate, Findings, as_lane
from grounding.grounder import Grounder, Workings, run_network
from grounding.models.network import Scores
from grounding.query import Query
from grounding.search.order import Ordered
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import Bank, Footage
from grounding.search.seen.inputs import SeenInputs
from grounding.search.seen.query import EncodedQuery, readable_pieces
from grounding.search.seen.second_look import SecondLook
from grounding.search.seen.windows import choose_windows, close_look_budget, rows_to_look_at
from grounding.source import Source
from grounding.spans import best_spans, choose_spans, every_span, inside_probability
from grounding.vocabulary import Vocabulary

SPANS_PER_WINDOW = 28


class PictureGrounder(Grounder):
    def __init__(self, checkpoint: Checkpoint, encoders: Encoders) -> None:
        self.network, self.encoders = checkpoint.network.to(encoders.device), encoders
        self.name = type(self.network).__name__
        self.vocabulary, self.bank = Vocabulary(checkpoint.vocabulary), Bank(checkpoint.arrays)
        self.inputs = SeenInputs.of(checkpoint.pipeline, self.network.grid)
        self.second_look = SecondLook(checkpoint.arrays, encoders)
        self._judge = (
            None if self.network.config.absolute else PictureGrounder(Checkpoint.load("gmu"), encoders)
        )
        """A network of format 1 only ranks a window's spans, so the shipped one weighs the windows."""

    def prepare(self) -> None:
        warm_up(LANES, "extractors.pictures.scanning")
        self.encoders.pictures.load()

    def search(self, source: Source, query: Query) -> Findings:
        query = self._readable(source, query)
        findings = self.find(self.see(source, query))
        if not self._judge:
            return self.second_look(findings, source, query)
        judged = self._judge.search(source, query)
        return _weighed(findings, judged)

    def preview(self, source: Source, query: Query) -> Findings | None:
        pictures = self._pictures(source)
        # Once all is indexed, a preview would take as long as the answer.
        if self._judge or pictures.seen() == 1 or not (so_far := pictures.so_far()):
            return None
        return self.find(SeenEvidence(Footage(so_far, self.bank), self.encode(query)))

    def workings(self, source: Source, query: Query) -> Workings:
        edges = self.search(source, query).candidates[0].edges
        return edges, run_network(self.network, [self.inputs.example(self.see(source, query), edges)])

    def encode(self, query: Query) -> EncodedQuery:
        return EncodedQuery.of(query, self.encoders.pictures, self.vocabulary)

    def see(self, source: Source, query: Query) -> SeenEvidence:
        """Where the index holds rough embeddings, the pictures that fit best are then embedded whole."""
        pictures = self._pictures(source)
        seen = SeenEvidence(self._footage(source), self.encode(self._readable(source, query)))
        if seen.pictures.is_whole:
            return seen
        rows = rows_to_look_at(seen, close_look_budget(len(seen.fit)))
        return SeenEvidence(seen.footage, seen.query, (rows, pictures.look_closely(rows, source.cancelled)))

    def find(self, seen: SeenEvidence) -> Findings:
        windows = choose_windows(seen)
        grids = [self.inputs.edges(seen, rows) for rows in windows]
        scores = run_network(self.network, [self.inputs.example(seen, edges) for edges in grids])
        inside, found = np.zeros(len(seen.fit)), list[tuple[float, Candidate]]()
        for index, (rows, edges) in enumerate(zip(windows, grids, strict=True)):
            curve, spans = _read(scores, index, edges)
            inside[rows] = curve[
                (np.searchsorted(edges, seen.pictures.times[rows], "right") - 1).clip(0, len(curve) - 1)
            ]
            found += spans
        found.sort(key=lambda pair: -pair[0])
        candidates = [replace(one, peak=_peak(seen, one)) for _, one in found]
        best = next(
            index for index, rows in enumerate(windows) if rows.start <= seen.fit.argmax() < rows.stop
        )
        presence = 1.0 if scores.presence is None else float(scores.presence[best])
        lane = as_lane(inside * (0.7 + 0.3 * seen.level.clip(0)), seen.pictures.borders)
        return _joined(Findings(seen.footage.duration, candidates, presence, self.name, {"seen": lane}))

    def _readable(self, source: Source, query: Query) -> Query:
        """Of a query that is too long for the encoder, the piece that the video fits best."""
        if (
            query.picture is not None
            or len(texts := readable_pieces(query.text, self.encoders.pictures)) == 1
        ):
            return query
        pieces = (replace(query, text=text) for text in texts)
        return max(
            pieces, key=lambda piece: SeenEvidence(self._footage(source), self.encode(piece)).fit.max()
        )

    def _footage(self, source: Source) -> Footage:
        if (self, "footage") not in source.memo:
            source.memo[self, "footage"] = Footage(self._pictures(source).look(source.cancelled), self.bank)
        return source.memo[self, "footage"]

    def _pictures(self, source: Source) -> PictureIndex:
        if source.pictures is None:
            raise InputError(f"{source.name} has no picture for {self.name} to search; use the model auto.")
        return source.pictures


def _read(scores: Scores, index: int, edges: np.ndarray) -> tuple[np.ndarray, list[tuple[float, Candidate]]]:
    """For one window: how likely each cell is to be inside a moment, and the candidates with their scores."""
    cells, seconds = len(edges) - 1, np.diff(edges)
    overlaps = scores.spans[index, :cells, :cells].cpu().numpy()
    if scores.presence is None:
        ranked = best_spans(overlaps, SPANS_PER_WINDOW)
        return inside_probability(overlaps), [
            (-rank, Candidate(float(edges[first]), float(edges[stop]), share, share, edges))
            for rank, (first, stop, share) in enumerate(ranked)
        ]
    inside, confidence = (
        scores.curves["inside"][index, :cells].cpu().numpy(),
        scores.maps["confidence"][index],
    )
    spans, merits = every_span(overlaps)

    def candidates() -> Iterator[tuple[float, Candidate]]:
        for best in islice(choose_spans(spans, merits), SPANS_PER_WINDOW):
            first, stop = spans[best]
            support = float(np.average(inside[first:stop], weights=seconds[first:stop]))
            sure = float(confidence[first, stop - 1])
            yield sure, Candidate(float(edges[first]), float(edges[stop]), sure, support, edges)

    return inside, list(candidates())


def _peak(seen: SeenEvidence, candidate: Candidate) -> float:
    rows = seen.pictures.rows(*candidate.span)
    return float(np.clip(seen.pictures.times[rows][seen.fit[rows].argmax()], *candidate.span))


def _joined(findings: Findings) -> Findings:
    """A moment that runs from one window into the next was scored in halves."""
    kept: list[Candidate] = []
    matches = {one.span for one in findings.matches}
    for one in sorted(findings.candidates, key=lambda one: one.start):
        last = kept[-1] if kept else None
        if last and last.end == one.start == one.edges[0] and {last.span, one.span} <= matches:
            kept[-1] = replace(
                max(last, one, key=lambda half: half.confidence), start=last.start, end=one.end
            )
            matches.add(kept[-1].span)
        else:
            kept.append(one)
    ranks = {one.peak: rank for rank, one in enumerate(findings.candidates)}
    return replace(findings, candidates=sorted(kept, key=lambda one: ranks[one.peak]))


def _weighed(findings: Findings, judged: Findings) -> Findings:
    """Scales each window's shares by the best support that the shipped network finds in that window."""

    def weight(edges: np.ndarray) -> float:
        best = max(
            (one.support for one in judged.candidates if one.end > edges[0] and one.start < edges[-1]),
            default=0,
        )
        return min(best / judged.candidates[0].support, 1)

    weights = {one.edges[0]: weight(one.edges) for one in findings.candidates}
    candidates = [
        replace(
            one,
            confidence=one.confidence * weights[one.edges[0]] * judged.presence,
            support=one.support * weights[one.edges[0]],
        )
        for one in sorted(findings.candidates, key=lambda one: -weights[one.edges[0]])
    ]
    lanes = {name: lane * judged.presence for name, lane in findings.lanes.items()}
    return replace(judged, candidates=candidates, model=findings.model, lanes=lanes)


def open_grounder(checkpoint: Checkpoint, encoders: Encoders) -> Grounder:
    return Ordered(PictureGrounder(checkpoint, encoders))
