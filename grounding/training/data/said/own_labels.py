"""Fine-tuning the shipped PEARL on a user's own labels, with their videos, their subtitles or both."""

from collections.abc import Sequence

import numpy as np

from grounding.evaluation.labels import Label, Report, by_video
from grounding.evaluation.predict import open_labelled
from grounding.example import Example
from grounding.finder import Finder
from grounding.query import Query
from grounding.search.said.grounder import SpokenGrounder
from grounding.search.said.network import without_words
from grounding.search.said.windows import window_example
from grounding.settings import read_settings
from grounding.spans import joined
from grounding.training.data.labelled import LabelledVideos, warn, within
from grounding.training.data.request import DataRequest, TrainingData
from grounding.training.data.said.samples import LabelledEvidence
from grounding.training.data.said.shipped import draw_edges
from grounding.training.data.seen.own_labels import VIEWS, window_around


def training_data(request: DataRequest) -> TrainingData:
    assert request.base is not None
    base = request.base
    data = read_settings(LabelledVideos, request.settings, "data")
    finder, report = (
        Finder(base, device=request.device, check=False, progress=request.progress),
        Report(data.labels.name),
    )
    grounder = finder.grounder()
    assert isinstance(grounder, SpokenGrounder)

    def cases(labels: Sequence[Label]) -> list[LabelledEvidence]:
        found, videos = [], by_video(labels)
        for done, group in enumerate(videos.values(), 1):
            with open_labelled(finder, data, group) as video:
                video.find(group[0].query)  # Waits for speech.
                windows: dict[str, list] = {}
                for label in within(group, video.duration, report):
                    windows.setdefault(label.query, []).extend(label.windows)
                for query, spans in windows.items():
                    evidence = grounder.evidence(video.source, Query.parse(query))
                    if evidence.said:  # The search of words takes it that there is one answer.
                        found += [LabelledEvidence(evidence, np.array([span])) for span in spans]
                    elif spans or base.network.config.absolute:
                        found.append(LabelledEvidence(evidence, joined(spans)))
            request.progress("Reading the videos", done / len(videos))
        return found

    def example(case: LabelledEvidence, rng: np.random.Generator) -> Example:
        seen, truth, inputs = case.evidence.seen, case.truth, grounder.inputs
        if case.evidence.said or not seen:
            return window_example(case.evidence, draw_edges(case, rng), inputs, truth)
        span = rng.choice(truth) if len(truth) else seen.pictures.times[[seen.fit.argmax()] * 2]
        edges = inputs.edges(seen, window_around(rng, seen, span))
        return without_words(inputs.example(seen, edges, truth), base.network.config.subtitle_width)

    def examples(cases: Sequence[LabelledEvidence], epoch: int, views: int) -> list[Example]:
        rng = np.random.default_rng([request.seed, epoch])
        return [example(case, rng) for case in [*cases] * views]

    train, validation = map(cases, data.split(absent=True))
    warn(report)
    return TrainingData(
        lambda epoch: examples(train, epoch, VIEWS),
        examples(validation, 0, 1),
        base.pipeline | {"fine_tuned": True},
        base.vocabulary,
        base.arrays,
    )
