"""Fine-tuning the shipped GMU on a user's own videos and labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from grounding.encoders import Encoders
from grounding.evaluation.labels import Label, Report, by_video
from grounding.example import Example
from grounding.query import Query
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence
from grounding.search.seen.grounder import PictureGrounder, picture_example
from grounding.search.seen.windows import CELLS, ONE_WINDOW_SECONDS, SHORTEST_WINDOW_SECONDS
from grounding.settings import read_settings
from grounding.source import Source
from grounding.training.data.labelled import LabelledVideos, warn, within
from grounding.training.data.request import DataRequest, TrainingData

VIEWS = 8
"""Each label is shown in this many windows an epoch, so that a few dozen labels teach no fixed position."""


@dataclass(frozen=True)
class LabelledEvidence:
    seen: SeenEvidence
    span: tuple[float, float]


def window_around(
    span: tuple[float, float], duration: float, rng: np.random.Generator
) -> tuple[float, float]:
    """A random stretch that holds the span, about as long as a search would choose."""
    start, end = span
    usual = duration if duration <= ONE_WINDOW_SECONDS else max(SHORTEST_WINDOW_SECONDS, 2.5 * (end - start))
    length = min(max(usual * rng.uniform(0.7, 1.2), end - start), duration)
    left = float(np.clip(start - rng.random() * (length - (end - start)), 0, duration - length))
    return left, left + length


def training_data(request: DataRequest) -> TrainingData:
    assert request.base is not None
    data = read_settings(LabelledVideos, request.settings, "data")
    encoders = Encoders(request.device, request.progress)
    encoders.check(request.base.pipeline)
    grounder = PictureGrounder(request.base, encoders)
    report = Report(data.labels.name)

    def cases(labels: Sequence[Label]) -> list[LabelledEvidence]:
        found, videos = [], by_video(labels)
        for done, (vid, group) in enumerate(videos.items(), 1):
            if not (path := data.video(vid)):
                raise InputError("GMU learns from pictures; add data.videos=FOLDER to the command.")
            media = probe(path)
            pictures = PictureIndex(media, grounder.encoder)
            footage = grounder.glance(Source(media.path.name, media.duration, media, pictures))
            pictures.close()
            for label in within(group, media.duration, report):
                seen = SeenEvidence(
                    footage, EncodedQuery.of(Query.parse(label.query), grounder.encoder, grounder.vocabulary)
                )
                found += [LabelledEvidence(seen, span) for span in label.windows]
            request.progress("Looking through the videos", done / len(videos))
        return found

    def examples(cases: Sequence[LabelledEvidence], epoch: int) -> list[Example]:
        rng, made = np.random.default_rng([request.seed, epoch]), []
        for case in list(cases) * VIEWS:
            footage = case.seen.footage
            edges = footage.grid(*window_around(case.span, footage.duration, rng), request.grid or CELLS)
            made.append(picture_example(case.seen, edges, case.span))
        return made

    train, validation = map(cases, data.split())
    warn(report)
    base = request.base
    return TrainingData(
        lambda epoch: examples(train, epoch),
        examples(validation, 0),
        base.pipeline | {"fine_tuned": True},
        base.vocabulary,
        base.arrays,
    )
