"""Training videos as a search would see them, with their queries."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from extractors.encoders.picture import PictureEncoder
from extractors.media.timeline import GLANCE_STEPS, SHORT_STEPS, WHOLE_STEPS
from grounding.example import Example
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence
from grounding.search.seen.footage import Footage, uncutness
from grounding.search.seen.grounder import picture_example
from grounding.training.data.seen.samples import Event, Sample, Sampler
from grounding.vocabulary import Vocabulary

QUERIES_PER_VIDEO = 4
SAME_SHOT_COSINE = 0.9
"""Stands in for the likeness of thumbnails, which a drawn video lacks."""


@dataclass(frozen=True)
class Trial:
    """A query that is in a video, where it is, and a query that is not."""

    seen: SeenEvidence
    spans: list[tuple[float, float]]
    absent: SeenEvidence
    real: bool
    """Made of real pictures, unlike a soft video."""


def share_shots(embeddings: np.ndarray, glance: np.ndarray) -> np.ndarray:
    """As indexing does in a short video, gives each picture the embedding of a like glance beside it."""
    steps = np.arange(len(embeddings))
    around = glance[(np.searchsorted(glance, steps)[:, None] - [1, 0]).clip(0, len(glance) - 1)]
    likeness = np.einsum("nd,nkd->nk", embeddings, embeddings[around])
    return embeddings[
        np.where(likeness.max(axis=1) > SAME_SHOT_COSINE, around[steps, likeness.argmax(axis=1)], steps)
    ]


class ClipVideos:
    """Draws videos from a set of clips, and shows them as a search would see them."""

    def __init__(
        self, sampler: Sampler, encoder: PictureEncoder, vocabulary: Vocabulary, bank: np.ndarray, soft: float
    ) -> None:
        self.sampler, self.encoder, self.vocabulary, self.bank, self.soft = (
            sampler,
            encoder,
            vocabulary,
            bank,
            soft,
        )

    def draw(self, rng: np.random.Generator, *, messy: bool = False) -> Sample:
        if rng.random() < self.soft:
            return self.sampler.soft(rng, int(np.clip(rng.lognormal(np.log(32), 0.5), 6, 150)), messy=messy)
        return self.sampler.edited(rng, int(rng.integers(1, 10)))

    def watch(self, rng: np.random.Generator, sample: Sample, *, closely: bool = False) -> Footage:
        """A glance, and a close look at some places, chosen blindly so as not to give the answer away."""
        steps, embeddings = np.arange(len(sample.embeddings)), sample.embeddings
        if len(steps) > WHOLE_STEPS:
            looked = steps % (gap := rng.choice([GLANCE_STEPS, GLANCE_STEPS, 4])) == rng.integers(gap)
            if len(steps) <= SHORT_STEPS:
                embeddings = share_shots(embeddings, steps[looked])
            places = np.array([time for event in sample.events for time in event.span])
            if rng.random() < 0.5 and not closely:
                places = rng.uniform(0, len(steps), len(places))
            for place in places[rng.random(len(places)) < (0.9 if closely else rng.uniform(0, 0.6))]:
                looked |= abs(steps + 0.5 - place) <= 2.5
            steps = steps[looked]
        return Footage(steps, embeddings[steps], len(embeddings), self.bank)

    def wanted(self, event: Event) -> EncodedQuery:
        return EncodedQuery.sentence(event.caption, event.embedding, self.encoder, self.vocabulary)

    def uncut(self) -> Iterator[SeenEvidence]:
        """Each clip that is all one scene, with each of its captions."""
        for clip in self.sampler.clips:
            if clip.regions and uncutness(clip.embeddings) > 0.5:
                seconds = len(clip.embeddings)
                footage = Footage(np.arange(seconds), clip.embeddings, seconds, self.bank, clip.regions)
                for caption, embedding in zip(clip.captions, clip.caption_embeddings, strict=True):
                    yield SeenEvidence(footage, self.wanted(Event(caption, embedding, (0, seconds))))

    def examples(self, seed: list[int], count: int, cells: int) -> list[Example]:
        rng, examples = np.random.default_rng(seed), list[Example]()
        while len(examples) < count:
            sample = self.draw(rng)
            footage = self.watch(rng, sample)
            edges = footage.grid(0, footage.duration, cells)
            for index in rng.permutation(len(sample.events))[:QUERIES_PER_VIDEO]:
                event = sample.events[index]
                examples.append(picture_example(SeenEvidence(footage, self.wanted(event)), edges, event.span))
        return examples[:count]

    def trials(self, rng: np.random.Generator, count: int) -> Iterator[Trial]:
        """Some of the videos are long."""
        for _ in range(count):
            long = rng.random() < 0.25
            sample = (
                self.sampler.edited(rng, int(rng.integers(12, 90))) if long else self.draw(rng, messy=True)
            )
            footage, event = (
                self.watch(rng, sample, closely=rng.random() < 0.7),
                sample.events[rng.integers(len(sample.events))],
            )
            spans = [other.span for other in sample.events if other.caption == event.caption]
            absent = self.sampler.absent(rng, sample)
            yield Trial(
                SeenEvidence(footage, self.wanted(event)),
                spans,
                SeenEvidence(footage, self.wanted(absent)),
                sample.real,
            )
