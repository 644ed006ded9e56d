"""Draws training videos, and shows them as a search would see them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from extractors.pictures.index import WHOLE_SECONDS
from extractors.pictures.pictures import Pictures
from extractors.vectors import unit
from grounding.example import Example
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import Bank, Footage
from grounding.search.seen.inputs import SeenInputs
from grounding.search.seen.query import EncodedQuery
from grounding.search.seen.windows import choose_windows, close_look_budget, rows_to_look_at
from grounding.training.data.seen.samples import Sampler, recut
from grounding.training.data.seen.sources import ROUGH, WHOLE, Event, Sample

QUERIES_PER_VIDEO = 5
REWORDING = 0.12
"""How far a query's embedding is moved at random, so that a few hundred queries are not learned by heart."""


@dataclass(frozen=True)
class TrainingVideos:
    sampler: Sampler
    labelled: Mapping[str, Sequence[Sample]]
    """By the name of their set."""
    mix: Mapping[str, float]
    """How often each set is drawn, and each made-up kind: scenes, long, montage, stills and one_view."""
    bank: Bank
    encode: Callable[[Event], EncodedQuery]

    def draw(self, rng: np.random.Generator) -> Sample:
        made_up: dict[str, Callable[[], Sample]] = {
            "scenes": lambda: self.sampler.scenes(rng, int(rng.integers(1, 11)), QUERIES_PER_VIDEO),
            "long": lambda: self.sampler.scenes(rng, int(12 * 14 ** rng.random()), 2 * QUERIES_PER_VIDEO),
            "montage": lambda: self.sampler.montage(rng, QUERIES_PER_VIDEO),
            "stills": lambda: self.sampler.stills(rng, QUERIES_PER_VIDEO),
            "one_view": lambda: self.sampler.one_view(rng),
        }
        shares = {
            kind: share for kind, share in self.mix.items() if kind in made_up or self.labelled.get(kind)
        }
        kind = str(rng.choice(list(shares), p=np.array(list(shares.values())) / sum(shares.values())))
        if kind in made_up:
            return made_up[kind]()
        video = self.labelled[kind][int(rng.integers(len(self.labelled[kind])))]
        sample = recut(rng, video, self.sampler.clips, QUERIES_PER_VIDEO)
        if rng.random() < 0.6:
            sample.events.append(self.sampler.absent(rng, video.events, [video]))
        return sample

    def footage(self, sample: Sample, *, whole: bool) -> Footage:
        times, embeddings = (
            (sample.borders[:-1] + sample.borders[1:]) / 2,
            sample.embeddings[:, WHOLE if whole else ROUGH],
        )
        return Footage(
            Pictures(sample.borders, times, sample.cuts, np.ascontiguousarray(embeddings), whole), self.bank
        )

    def see(self, sample: Sample, footage: Footage, event: Event, effort: float = 1.0) -> SeenEvidence:
        """`effort` scales the close look."""
        seen = SeenEvidence(footage, self.encode(event))
        if footage.pictures.is_whole:
            return seen
        rows = rows_to_look_at(seen, round(effort * close_look_budget(len(seen.fit))))
        return SeenEvidence(footage, seen.query, (rows, sample.embeddings[rows, WHOLE]))

    def evidence(self, rng: np.random.Generator) -> Iterator[tuple[SeenEvidence, np.ndarray]]:
        """Without end, each with its true moments. Any share of the pictures may have been embedded whole."""
        while True:
            sample = self.draw(rng)
            footage = self.footage(
                sample, whole=rng.random() < (0.8 if sample.borders[-1] < WHOLE_SECONDS else 0.45)
            )
            for event in sample.events:
                one, other = self.bank.sentences[rng.integers(len(self.bank.sentences), size=2)]
                reworded = replace(event, embedding=unit(event.embedding + REWORDING * (one - other)))
                yield self.see(sample, footage, reworded, 2 ** rng.uniform(-1.5, 1)), event.windows

    def examples(self, inputs: SeenInputs, seed: list[int], count: int) -> list[Example]:
        rng = np.random.default_rng(seed)
        return [
            inputs.example(seen, inputs.edges(seen, draw_window(rng, seen, truth)), truth)
            for seen, truth in islice(self.evidence(rng), count)
        ]


def draw_window(rng: np.random.Generator, seen: SeenEvidence, truth: np.ndarray) -> slice:
    """One that a search would score: mostly that of the best match, else a true moment's or any other."""
    windows, form = choose_windows(seen), rng.random()
    row = int(seen.fit.argmax() if form < 0.55 else rng.integers(len(seen.fit)))
    if form > 0.75 and len(truth):
        row = seen.pictures.rows(*truth[rng.integers(len(truth))]).start
    return next((rows for rows in windows if rows.start <= row < rows.stop), windows[0])
