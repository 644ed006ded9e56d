"""Answers from the words, the pictures or both, with the `open` PEARL."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from extractors.errors import InputError
from extractors.text.cue import Cue
from grounding.checkpoint import Checkpoint
from grounding.encoders import Encoders
from grounding.findings import FOUND, Candidate, Findings, heat_edges, without_overlaps
from grounding.grounder import Grounder, Workings, run_network
from grounding.query import Query
from grounding.search.logistic import probability
from grounding.search.order import Ordered
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence, PairedPEARL, query_tokens, with_pearl_tokens
from grounding.search.said.regressions import mention_features, picture_features, rate, read_phrasing
from grounding.search.said.transcript import Transcript
from grounding.search.said.windows import propose, window_example
from grounding.search.seen.grounder import PictureGrounder
from grounding.search.seen.query import EncodedQuery
from grounding.search.seen.second_look import SecondLook
from grounding.source import Source
from grounding.spans import choose_spans, iou

UNLIKELY = 0.1
"""A reading of the query that is less likely than this gives no candidates."""


class PearlPictures(PictureGrounder):
    """The search of the pictures alone, with PEARL in GMU's place."""

    def __init__(self, checkpoint: Checkpoint, encoders: Encoders) -> None:
        super().__init__(checkpoint, encoders)
        self.name = "PEARL"
        # Its weights turn one probability into another, whichever network gave it.
        self.second_look = SecondLook(Checkpoint.load("gmu").arrays, encoders)

    def encode(self, query: Query) -> EncodedQuery:
        return with_pearl_tokens(super().encode(query), self.encoders.sentences, query.text)


@dataclass(frozen=True)
class Reading:
    """A query against a video that has words."""

    evidence: Evidence
    said: SaidEvidence
    mentioned: float
    """The probability that the thing is spoken of."""
    about_picture: float
    """The probability that the query is about the picture alone."""
    asks_about_speech: bool

    @property
    def is_about_words(self) -> bool:
        """Talk that lacks the thing takes nothing from the picture, unless the query asks for talk."""
        has_claim = self.mentioned >= FOUND or self.asks_about_speech
        return self.evidence.seen is None or (has_claim and self.about_picture < UNLIKELY)


class SpokenGrounder(Grounder):
    """Reads a query two ways, as about the picture alone and as about what is said, and weighs the two.

    `pictures` answers the first reading, just as it does for a video with no words, so that talk about
    something else costs nothing. PEARL answers the second with both branches.
    """

    listens = True

    def __init__(self, checkpoint: Checkpoint, encoders: Encoders, pictures: Grounder | None = None) -> None:
        self.encoders, self.signposts = encoders, checkpoint.arrays["signposts"]
        self.network = PairedPEARL(checkpoint.network).to(encoders.device)
        self.pearl_pictures = PearlPictures(replace(checkpoint, network=self.network), encoders)
        self.pictures = pictures or Ordered(self.pearl_pictures)
        self.inputs, self.pins = self.pearl_pictures.inputs, not checkpoint.pipeline.get("fine_tuned")
        # Format 1's regressions read figures that are gone. Fine-tuning never changed them.
        self.regressions = (Checkpoint.load("pearl") if self.inputs.is_format_1 else checkpoint).arrays

    def prepare(self) -> None:
        self.pictures.prepare()

    def read_ahead(self, source: Source) -> None:
        if self._audible(source):
            self._transcript(source)
            self.encoders.sentences.load()

    def search(self, source: Source, query: Query) -> Findings:
        if not self._reads_words(source, query):
            return self.pictures.search(source, query)
        reading = self._read(source, query, watch=True)
        if reading.is_about_words:
            findings = self._heard(reading)
            if source.pictures:
                unchecked = self.pictures.search(source, replace(query, second_look=False))
                findings = replace(findings, lanes=unchecked.lanes)
        else:
            findings = self.pictures.search(source, query)
            if reading.about_picture < 1 - UNLIKELY:
                findings = merge(findings, self._heard(reading), reading.about_picture)
        return _with_words(findings, reading.said)

    def preview(self, source: Source, query: Query) -> Findings | None:
        """The words are read long before the pictures are."""
        if query.picture is None and (self, "transcript") in source.memo:
            reading = self._read(source, query, watch=False)
            if reading.mentioned >= FOUND:
                return _with_words(self._heard(reading), reading.said)
        return self.pictures.preview(source, query) if source.pictures else None

    def workings(self, source: Source, query: Query) -> Workings:
        if not self._reads_words(source, query):
            return self.pictures.workings(source, query)
        best = self.search(source, query).candidates[0]
        if best.peak is not None:
            return self.pictures.workings(source, query)
        example = window_example(self._read(source, query, watch=True).evidence, best.edges, self.inputs)
        return best.edges, run_network(self.network, [example])

    def evidence(self, source: Source, query: Query) -> Evidence:
        """What PEARL is given under the likelier reading of the query."""
        if not self._reads_words(source, query):
            seen = self.pearl_pictures.see(source, query)
            return Evidence(source.duration, seen.query.tokens, seen=seen)
        reading = self._read(source, query, watch=True)
        return replace(reading.evidence, said=None) if reading.about_picture > 0.5 else reading.evidence

    def _transcript(self, source: Source) -> Transcript:
        with source.memo.setdefault((self, "reading"), threading.Lock()):
            if (self, "transcript") not in source.memo:
                cues = sorted(self._audible(source), key=lambda cue: cue.start)
                if (embeddings := source.cue_embeddings) is None:
                    lines = [cue.text for cue in cues]
                    embeddings = self.encoders.sentences.embed_lines(lines, source.cancelled)
                source.memo[self, "transcript"] = Transcript(cues, embeddings, self.signposts)
        return source.memo[self, "transcript"]

    def _audible(self, source: Source) -> list[Cue]:
        """Subtitles for a longer cut of a film run on past its end."""
        return [cue for cue in source.cues if cue.start < source.duration and cue.end > 0]

    def _reads_words(self, source: Source, query: Query) -> bool:
        if query.picture is None and self._audible(source):
            return True
        if source.pictures:
            return False
        if query.picture is not None:
            raise InputError(
                f"{source.name} has no picture to compare {query.text} with; search it in words."
            )
        raise InputError(
            f"{source.name} has no picture and no words to search; give subtitles, or allow speech."
        )

    def _read(self, source: Source, query: Query, *, watch: bool) -> Reading:
        sentences = self.encoders.sentences
        said = SaidEvidence(self._transcript(source), query.text, sentences.embed_query(query.text))
        seen = self.pearl_pictures.see(source, query) if watch and source.pictures else None
        evidence = Evidence(source.duration, query_tokens(sentences, query.text), said, seen)
        phrasing = read_phrasing(self.regressions["phrasing"], said)
        mentioned = probability(self.regressions["mention"], mention_features(said, phrasing))
        about_picture = (
            probability(self.regressions["picture"], picture_features(said, seen, phrasing)) if seen else 0
        )
        return Reading(evidence, said, float(mentioned), float(about_picture), bool(phrasing[0] > 0.5))

    def _heard(self, reading: Reading) -> Findings:
        """PEARL takes it that the words hold one answer, so a second span counts only by its confidence."""
        proposals = propose(self.network, reading.evidence, self.inputs, pins=self.pins)
        confidences = reading.mentioned * rate(self.regressions["confidence"], reading.evidence, proposals)
        best, *others = without_overlaps(
            [
                Candidate(one.start, one.end, confidence, confidence, one.edges)
                for one, confidence in zip(proposals, confidences.tolist(), strict=True)
            ]
        )
        candidates = [replace(best, support=reading.mentioned), *others]
        return Findings(reading.evidence.duration, candidates, reading.mentioned, "PEARL")


def merge(watched: Findings, heard: Findings, about_picture: float) -> Findings:
    """One answer from both readings. If only one is found, its candidates stand as they are.

    Otherwise the likelier keeps its matches. The other's presence is scaled by its odds against that one, and
    its matches count only if it is found even so. The lane and the second look are always the picture's.
    """
    if watched.matches and not heard.matches:
        return watched
    if heard.matches and not watched.matches:
        return replace(heard, lanes=watched.lanes, check=watched.check)
    readings, likeliest = (
        [(watched, about_picture), (heard, 1 - about_picture)],
        max(about_picture, 1 - about_picture),
    )
    scaled = [replace(one, presence=one.presence * (weight / likeliest)) for one, weight in readings]

    everything = [(one, weight) for findings, weight in readings for one in findings.candidates]
    spans = np.array([one.span for one, _ in everything])
    # A span that both readings give has the confidence of both.
    agree = iou(spans[:, None], spans[None]) >= 0.5
    confidences = agree @ np.array([weight * one.confidence for one, weight in everything])
    supports = np.array(
        [
            findings.presence * (one.span in matches)
            for findings in scaled
            for matches in [{match.span for match in findings.matches}]
            for one in findings.candidates
        ]
    )
    ranks = confidences + (supports > 0) * np.array([1 + weight for _, weight in everything])
    candidates = [
        replace(everything[index][0], confidence=float(confidences[index]), support=float(supports[index]))
        for index in choose_spans(spans, ranks)
    ]
    return replace(
        watched,
        candidates=candidates,
        presence=max(one.presence for one in scaled),
        model=" + ".join(dict.fromkeys(one.model for one in scaled)),
    )


def _with_words(findings: Findings, said: SaidEvidence) -> Findings:
    return replace(
        findings,
        candidates=[replace(one, quote=said.quote(*one.span)) for one in findings.candidates],
        lanes=findings.lanes | {"said": said.lane(heat_edges(findings.duration))},
    )
