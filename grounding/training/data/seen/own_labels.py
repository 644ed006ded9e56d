"""Fine-tuning a GMU on a user's own videos and labels."""

from collections.abc import Sequence

import numpy as np

from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from grounding.encoders import Encoders
from grounding.evaluation.labels import Label, Report, by_video
from grounding.example import Example
from grounding.query import Query
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.grounder import PictureGrounder
from grounding.search.seen.windows import WINDOW_PICTURES
from grounding.settings import read_settings
from grounding.source import Source
from grounding.spans import joined
from grounding.training.data.labelled import LabelledVideos, warn, within
from grounding.training.data.request import DataRequest, TrainingData

VIEWS = 8
"""Each label is shown in this many windows an epoch, so that a few dozen labels teach no fixed position."""

Labelled = tuple[SeenEvidence, np.ndarray]
"""A query's evidence, and its true moments."""


def window_around(rng: np.random.Generator, seen: SeenEvidence, span: np.ndarray) -> slice:
    """A random run of pictures that holds the span, about as long as a search would choose."""
    rows, count = seen.pictures.rows(*span), len(seen.fit)
    spare = max(
        round(min(min(count, WINDOW_PICTURES) * rng.uniform(0.7, 1.2), count)) - (rows.stop - rows.start), 0
    )
    length = rows.stop - rows.start + spare
    first = int(np.clip(rows.start - rng.integers(spare + 1), 0, count - length))
    return slice(first, first + length)


def training_data(request: DataRequest) -> TrainingData:
    base = request.base
    assert base is not None
    data = read_settings(LabelledVideos, request.settings, "data")
    encoders = Encoders(request.device, request.progress)
    encoders.check(base.pipeline)
    grounder, report = PictureGrounder(base, encoders), Report(data.labels.name)

    def read(labels: Sequence[Label]) -> list[Labelled]:
        found, videos = [], by_video(labels)
        for done, (vid, group) in enumerate(videos.items(), 1):
            if not (path := data.video(vid)):
                raise InputError("GMU learns from pictures; add data.videos=FOLDER to the command.")
            pictures = PictureIndex(media := probe(path), encoders.pictures)
            source, windows = Source(media.path.name, media.duration, media, pictures), dict[str, list]()
            for label in within(
                group, media.duration, report
            ):  # Each row of a sheet may hold one occurrence.
                windows.setdefault(label.query, []).extend(label.windows)
            found += [
                (grounder.see(source, Query.parse(query)), joined(spans)) for query, spans in windows.items()
            ]
            pictures.close()
            request.progress("Looking through the videos", done / len(videos))
        return found

    def examples(labelled: Sequence[Labelled], epoch: int) -> list[Example]:
        rng, inputs, made = np.random.default_rng([request.seed, epoch]), grounder.inputs, []
        for seen, truth in list(labelled) * VIEWS:
            span = (
                truth[rng.integers(len(truth))]
                if len(truth)
                else seen.pictures.times[[seen.fit.argmax()] * 2]
            )
            if len(truth) or base.network.config.absolute:
                made.append(inputs.example(seen, inputs.edges(seen, window_around(rng, seen, span)), truth))
        return made

    train, validation = map(read, data.split(absent=True))
    warn(report)
    return TrainingData(
        lambda epoch: examples(train, epoch),
        examples(validation, 0),
        base.pipeline | {"fine_tuned": True},
        base.vocabulary,
        base.arrays,
    )
