"""Answers from the words, the pictures or both, with the `open` PEARL."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractors.errors import InputError
from extractors.text.cue import Cue
from grounding.answer import Answer, Explanation, Moment
from grounding.checkpoint import Checkpoint
from grounding.encoders import Encoders
from grounding.grounder import Grounder, explanation
from grounding.query import Query
from grounding.search.heatmap import answer_heat, as_heatmap, heat_edges
from grounding.search.logistic import probability
from grounding.search.order import Ordered
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.judge import mention_features, picture_features, rate
from grounding.search.said.network import Evidence, PairedPEARL, query_tokens, wanted_by_pearl
from grounding.search.said.transcript import Transcript
from grounding.search.said.windows import search, window_example
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence, seen_lane
from grounding.search.seen.grounder import SURELY_ABSENT, PictureGrounder, run_network
from grounding.source import Source
from grounding.spans import clear_of, iou

UNLIKELY = 0.1
"""A reading of the query that is less likely than this is not searched for."""
WHEN_SHOWN = 0.15
"""The least weight of the picture where it plainly shows the thing, so that its moments are on offer."""
EVERY_MOMENT = 50
NEARLY_AS_SURE = 0.5


class PearlPictures(PictureGrounder):
    """The search of the pictures alone, with PEARL in GMU's place."""

    looks_both_ways = False

    def __init__(self, checkpoint: Checkpoint, encoders: Encoders) -> None:
        super().__init__(checkpoint, encoders)
        self.name, self.encoders = "PEARL", encoders

    def see(self, source: Source, query: Query) -> SeenEvidence:
        return SeenEvidence(self.glance(source), self._wanted(source, query))

    def _wanted(self, source: Source, query: Query) -> EncodedQuery:
        text = query.text if query.picture is None else "this"
        return wanted_by_pearl(super()._wanted(source, query), self.encoders.sentences, text)


@dataclass(frozen=True)
class Reading:
    """A query against a video that has words."""

    evidence: Evidence
    said: SaidEvidence
    mentioned: float
    """Above a half where the query is taken to be spoken of."""
    shown: float = 0.0
    """Likewise, that it is in the picture."""
    about_picture: float = 0.0
    """The probability that it is about the picture alone."""


class SpokenGrounder(Grounder):
    """Reads a query two ways, as about the picture alone and as about what is said, and weighs the two.

    `pictures` answers the first reading, just as it does for a video with no words, so that talk about
    something else costs nothing. PEARL answers the second with both branches.
    """

    listens = True

    def __init__(self, checkpoint: Checkpoint, encoders: Encoders, pictures: Grounder | None = None) -> None:
        self.encoders, self.arrays = encoders, checkpoint.arrays
        self.network = PairedPEARL(checkpoint.network).to(encoders.device)
        self.watcher = PearlPictures(replace(checkpoint, network=self.network), encoders)
        self.pictures = pictures or Ordered(self.watcher)

    def prepare(self) -> None:
        self.pictures.prepare()

    def read_ahead(self, source: Source) -> None:
        """Does now what the first search of these cues would wait for."""
        if self._audible(source):
            self._talk(source)
            self.encoders.sentences.load()

    def ground(self, source: Source, query: Query, top: int) -> Answer:
        if not self._reads_words(source, query):
            return self.pictures.ground(source, query, top)
        reading = self._hear(source, query, watch=True)
        watched = (
            self.pictures.ground(source, query, EVERY_MOMENT) if reading.about_picture > UNLIKELY else None
        )
        return self._answer(query, reading, watched, top)

    def preview(self, source: Source, query: Query, top: int) -> Answer | None:
        """The words are read long before the pictures are."""
        if query.picture is None and (self, "transcript") in source.memo:
            reading = self._hear(source, query, watch=False)
            if reading.mentioned >= 0.5:
                return self._answer(query, reading, None, top)
        return self.pictures.preview(source, query, top) if source.pictures else None

    def explain(self, source: Source, query: Query) -> Explanation:
        if not self._reads_words(source, query):
            return self.pictures.explain(source, query)
        reading, answer = self._hear(source, query, watch=True), self.ground(source, query, 5)
        if reading.about_picture > 0.5:
            return replace(self.pictures.explain(source, query), answer=answer)
        best = answer.moments[0].start, answer.moments[0].end
        candidates = search(self.network, reading.evidence, rules=self.watcher.rules)
        edges = candidates[
            iou([(candidate.start, candidate.end) for candidate in candidates], best).argmax()
        ].edges
        scores = run_network(self.network, [window_example(reading.evidence, edges, self.network.widths)])
        return explanation(answer, edges, scores)

    def inquire(self, source: Source, query: Query) -> Evidence:
        """What PEARL is given under the likelier reading of the query."""
        if not self._reads_words(source, query):
            seen = self.watcher.see(source, query)
            return Evidence(source.duration, seen.wanted.tokens, seen=seen)
        reading = self._hear(source, query, watch=True)
        return replace(reading.evidence, said=None) if reading.about_picture > 0.5 else reading.evidence

    def _talk(self, source: Source) -> Transcript:
        with source.memo.setdefault((self, "reading"), threading.Lock()):
            if (self, "transcript") not in source.memo:
                cues = sorted(self._audible(source), key=lambda cue: cue.start)
                if (embeddings := source.cue_embeddings) is None:
                    lines = [cue.text for cue in cues]
                    embeddings = self.encoders.sentences.embed_lines(lines, source.cancelled)
                source.memo[self, "transcript"] = Transcript(cues, embeddings, self.arrays["signposts"])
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

    def _hear(self, source: Source, query: Query, *, watch: bool) -> Reading:
        sentences = self.encoders.sentences
        said = SaidEvidence(self._talk(source), query.text, sentences.embed_query(query.text))
        seen = self.watcher.see(source, query) if watch and source.pictures else None
        evidence = Evidence(source.duration, query_tokens(sentences, query.text), said, seen)
        mentioned = float(probability(self.arrays["mention"], mention_features(said)))
        if not seen:
            return Reading(evidence, said, mentioned)
        shown = self.watcher.presence(seen)
        about_picture = float(probability(self.arrays["picture"], picture_features(said, seen)))
        return Reading(evidence, said, mentioned, shown, max(about_picture, WHEN_SHOWN * shown))

    def _answer(self, query: Query, reading: Reading, watched: Answer | None, top: int) -> Answer:
        said, seen, duration = reading.said, reading.evidence.seen, reading.evidence.duration
        edges = heat_edges(duration)
        lane = said.lane(edges)
        lanes = {"said": as_heatmap(edges, lane)}
        if watched and reading.about_picture > 1 - UNLIKELY:
            return replace(watched, moments=quoted(watched.moments[:top], said), lanes=watched.lanes | lanes)

        candidates = search(self.network, reading.evidence, rules=self.watcher.rules)
        chances = rate(self.arrays["lead"], reading.evidence, candidates)
        chances *= min(reading.mentioned / SURELY_ABSENT, 1)
        heard = [
            Moment(one.start, one.end, float(chance)) for one, chance in zip(candidates, chances, strict=True)
        ]
        moments, presence, model = merge([(heard, 1.0)], duration), reading.mentioned, "PEARL"
        heat = answer_heat(edges, lane, moments, reading.mentioned)
        if watched:
            weight = reading.about_picture
            moments = merge([(moments, 1 - weight), (watched.moments, weight)], duration)
            presence = max(presence, watched.presence)
            heat = (1 - weight) * heat + weight * np.array(watched.heatmap.scores)
            model = " + ".join(dict.fromkeys([watched.model, model]))
            lanes = watched.lanes | lanes
        elif seen:
            lanes = {"seen": as_heatmap(edges, seen_lane(seen, edges, reading.shown))} | lanes
        moments, heatmap = quoted(moments[:top], said), as_heatmap(edges, heat)
        return Answer(query.text, duration, presence, moments, heatmap, model, lanes)


def merge(readings: Sequence[tuple[Sequence[Moment], float]], duration: float) -> list[Moment]:
    """Each reading's moments, weighted by its probability: the most confident first, and none overlapping.

    A moment that both readings give has the confidence of both, and the bounds of the surer one; but where
    the other is nearly as sure, only the time that they share.
    """
    weighted = [
        (replace(moment, confidence=weight * moment.confidence), reading)
        for reading, (moments, weight) in enumerate(readings)
        for moment in moments
    ]
    weighted.sort(key=lambda one: -one[0].confidence)
    kept: list[Moment] = []
    for moment, reading in weighted:
        start, end, confidence = moment.start, moment.end, moment.confidence
        twins = (
            one for one, r in weighted if r != reading and iou((one.start, one.end), (start, end)) >= 0.5
        )
        if twin := next(twins, None):
            if twin.confidence > NEARLY_AS_SURE * confidence:
                start, end = max(start, twin.start), min(end, twin.end)
            confidence += twin.confidence
        shortest = 0.6 * (end - start)
        start, end = clear_of(start, end, ((one.start, one.end) for one in kept))
        start, end = round(start, 3), min(round(end, 3), duration)
        if end - start > shortest:
            kept.append(Moment(start, end, round(confidence, 4)))
    return sorted(kept, key=lambda moment: -moment.confidence)


def quoted(moments: Sequence[Moment], said: SaidEvidence) -> list[Moment]:
    return [replace(moment, quote=said.quote(moment.start, moment.end)) for moment in moments]
