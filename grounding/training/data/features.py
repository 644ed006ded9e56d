"""Labelled videos or features -> the examples that the papers' networks learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from extractors.errors import InputError
from extractors.features.catalogue import TEXT, VISUAL, make_extractor, rebuild_extractor
from extractors.features.extraction import STEP_SECONDS, Extraction
from extractors.features.extractor import TextExtractor
from grounding.evaluation.labels import Label, Report, by_video
from grounding.example import Example
from grounding.paper.features import Features
from grounding.paper.inputs import (
    InputSettings,
    Pipeline,
    Steps,
    check_features,
    embed_subtitles,
    make_steps,
)
from grounding.settings import read_settings
from grounding.spans import DECODERS
from grounding.training.data.labelled import LabelledVideos, warn, within
from grounding.training.data.request import DataRequest, TrainingData
from grounding.vocabulary import Vocabulary


@dataclass(frozen=True, kw_only=True)
class PaperData(LabelledVideos, InputSettings):
    visual: tuple[str, ...] = ("resnet50",)
    """The extractors for `videos`, where there are no `features`."""
    text: str | None = None
    """By default, the one that `scrubless extract` was given, or else BERT."""


class Reader:
    """Reads labelled videos as a new pipeline, or the one being fine-tuned, needs them."""

    def __init__(self, data: PaperData, request: DataRequest, train: Sequence[Label]) -> None:
        self.data, self.request = data, request
        if not (data.features or data.videos):
            raise InputError(
                "There is no picture to learn from; add data.features=PATH or data.videos=FOLDER."
            )
        base = read_settings(Pipeline, request.base.pipeline, "pipeline") if request.base else None
        self.extraction = None if data.features else self._extraction(base)
        made_by = self.extraction.record if self.extraction else self.features(train[:1]).made_by
        self.text = self._text(base, made_by)
        self.pipeline = base or self._pipeline(made_by, train)
        queries = (self.text.tokenize(label.query) for label in train) if self.text else ()
        self.vocabulary = Vocabulary(request.base.vocabulary) if request.base else Vocabulary.count(queries)

    def features(self, labels: Sequence[Label]) -> Features:
        if not self.extraction:
            return self.data.features_of(labels)  # type: ignore[return-value]
        from extractors.media.probe import probe

        media = probe(self.data.video(labels[0].vid) or "")
        return Features.join([self.extraction.run(media, progress=self.request.progress)])

    def read(
        self, labels: Sequence[Label], name: str
    ) -> Iterator[tuple[Label, Steps, np.ndarray, np.ndarray]]:
        """Each usable label, with its video, its token features and its words."""
        report, groups = Report(name), by_video(labels)
        for done, (vid, group) in enumerate(groups.items(), 1):
            features = self.features(group)
            check_features(features, self.pipeline, vid)
            subtitles = self._subtitles(features, group[0])
            steps = make_steps(features, group[0].duration, subtitles, self.pipeline, self.request.grid)
            group = within(group, steps.duration, report)
            queries = [label.query for label in group]
            tokens = self.text.embed(queries) if self.text else [features.queries[query] for query in queries]
            for label, rows in zip(group, tokens, strict=True):
                words = self.text.tokenize(label.query) if self.text else [""] * len(rows)
                yield label, steps, rows.astype(np.float16), self.vocabulary.indices(words)
            self.request.progress(f"Reading {name}", done / len(groups))
        warn(report)

    def examples(self, labels: Sequence[Label], name: str) -> list[Example]:
        """One for each right window."""
        examples = [
            steps.example(tokens, words, window)
            for label, steps, tokens, words in self.read(labels, name)
            for window in label.windows
        ]
        if not examples:
            raise InputError(f"None of {name} lies inside its video; check that the times are seconds.")
        return examples

    def _subtitles(self, features: Features, label: Label) -> np.ndarray | None:
        if self.pipeline.subtitles != "embedded":
            return features.subtitles if self.pipeline.subtitles == "published" else None
        assert self.text is not None
        return embed_subtitles(
            features, self.data.cues(label.vid) or [], label.duration, self.pipeline, self.text
        )

    def _extraction(self, base: Pipeline | None) -> Extraction:
        device, progress = self.request.device, self.request.progress
        if not base:
            visual = [make_extractor(VISUAL, spec, device, progress) for spec in self.data.visual]
            return Extraction(visual, None, self.data.step_seconds or STEP_SECONDS)
        if not base.made_by:
            raise InputError(
                "The checkpoint was trained on published features; fine-tune it with data.features."
            )
        visual = [rebuild_extractor(record, device, progress) for record in base.made_by["visual"]]
        return Extraction(visual, None, base.made_by["step_seconds"])

    def _text(self, base: Pipeline | None, made_by: dict[str, Any] | None) -> TextExtractor | None:
        device, progress = self.request.device, self.request.progress
        if base and (not base.text) != bool(self.data.query_features):
            raise InputError("Give data.query_features exactly if the checkpoint was trained with them.")
        if self.data.query_features:
            return None
        record = base.text if base else not self.data.text and made_by and made_by["text"]
        if record:
            return rebuild_extractor(record, device, progress)
        return make_extractor(TEXT, self.data.text or "bert", device, progress)

    def _pipeline(self, made_by: dict[str, Any] | None, train: Sequence[Label]) -> Pipeline:
        data = self.data
        settings = {field.name: getattr(data, field.name) for field in fields(InputSettings)}
        pipeline = Pipeline(
            made_by=made_by, text=self.text.record() if self.text else None, subtitles="none", **settings
        )
        if made_by:
            pipeline = replace(pipeline, step_seconds=made_by["step_seconds"])
        if data.subtitle_features:
            return replace(pipeline, subtitles="published")
        stored = made_by and made_by["text"] and (self.features(group) for group in by_video(train).values())
        if not (data.subtitles or any(features.subtitles is not None for features in stored or ())):
            return pipeline
        if not (self.text and self.text.width):
            raise InputError(
                "Subtitles need data.text=bert, roberta or glove, or else data.subtitle_features."
            )
        return replace(pipeline, subtitles="embedded")


def training_data(request: DataRequest) -> TrainingData:
    data = read_settings(PaperData, request.settings, "data")
    train_labels, validation_labels = data.split()
    reader = Reader(data, request, train_labels)
    train = reader.examples(train_labels, "the training labels")
    validation = reader.examples(validation_labels, "the validation labels")
    if len({(example.visual.shape[1], example.tokens.shape[1]) for example in train + validation}) > 1:
        raise InputError("The features differ in width; they must all come from the same extractor.")
    decode = DECODERS[reader.pipeline.decoding]
    return TrainingData(
        lambda epoch: train, validation, asdict(reader.pipeline), reader.vocabulary.words, {}, decode
    )
