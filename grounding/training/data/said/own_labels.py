"""Fine-tuning the shipped PEARL on a user's own labels, with their videos, their subtitles or both."""

from collections.abc import Sequence

import numpy as np

from grounding.evaluation.labels import Label, Report, by_video
from grounding.evaluation.predict import open_labelled
from grounding.example import Example
from grounding.finder import Finder
from grounding.query import Query
from grounding.search.said.grounder import SpokenGrounder
from grounding.search.said.windows import window_example
from grounding.settings import read_settings
from grounding.training.data.labelled import LabelledVideos, warn, within
from grounding.training.data.request import DataRequest, TrainingData
from grounding.training.data.said.samples import LabelledEvidence
from grounding.training.data.said.shipped import draw_edges
from grounding.training.data.seen.own_labels import VIEWS


def training_data(request: DataRequest) -> TrainingData:
    base = request.base
    assert base is not None
    data = read_settings(LabelledVideos, request.settings, "data")
    finder, report = Finder(base, device=request.device, progress=request.progress), Report(data.labels.name)
    grounder = finder.grounder()
    assert isinstance(grounder, SpokenGrounder)

    def cases(labels: Sequence[Label]) -> list[LabelledEvidence]:
        found, videos = [], by_video(labels)
        for done, group in enumerate(videos.values(), 1):
            with open_labelled(finder, data, group) as video:
                video.find(group[0].query)  # Waits for speech.
                for label in within(group, video.duration, report):
                    evidence = grounder.inquire(video.source, Query.parse(label.query))
                    found += [LabelledEvidence(evidence, span) for span in label.windows]
            request.progress("Reading the videos", done / len(videos))
        return found

    def examples(cases: Sequence[LabelledEvidence], epoch: int, views: int) -> list[Example]:
        rng, widths = np.random.default_rng([request.seed, epoch]), grounder.network.widths
        return [
            window_example(one.evidence, draw_edges(one, rng), widths, one.span) for one in [*cases] * views
        ]

    train, validation = map(cases, data.split())
    warn(report)
    return TrainingData(
        lambda epoch: examples(train, epoch, VIEWS),
        examples(validation, 0, 1),
        base.pipeline | {"fine_tuned": True},
        base.vocabulary,
        base.arrays,
    )
