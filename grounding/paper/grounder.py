"""Answers with a checkpoint that reads raw features, from a video or from features alone."""

from concurrent.futures import CancelledError
from functools import cached_property

import numpy as np

from extractors.errors import InputError
from extractors.features.catalogue import rebuild_extractor
from extractors.features.extraction import Extraction
from extractors.features.extractor import TextExtractor
from grounding.checkpoint import Checkpoint
from grounding.encoders import Encoders
from grounding.findings import Candidate, Findings, as_lane
from grounding.grounder import Grounder, Workings, run_network
from grounding.models.network import Scores
from grounding.paper.features import Features
from grounding.paper.inputs import Pipeline, Steps, check_features, embed_subtitles, make_steps
from grounding.query import Query
from grounding.settings import read_settings
from grounding.source import Source
from grounding.spans import DECODERS, inside_probability
from grounding.vocabulary import Vocabulary

MOST_SPANS = 100
FEATURES_ONLY = "This checkpoint was trained on published features, so it works on those features only"


class PaperGrounder(Grounder):
    def __init__(self, checkpoint: Checkpoint, encoders: Encoders) -> None:
        self.network = checkpoint.network.eval().to(encoders.device)
        self.pipeline = read_settings(Pipeline, checkpoint.pipeline, "pipeline")
        self.vocabulary = Vocabulary(checkpoint.vocabulary)
        self.device, self.progress = encoders.device, encoders.progress
        self.listens = self.pipeline.subtitles == "embedded" and self.pipeline.made_by is not None

    def search(self, source: Source, query: Query) -> Findings:
        steps, scores = self._score(source, query)
        spans = scores.spans[0].cpu().numpy()
        ranked = DECODERS[self.pipeline.decoding](spans, MOST_SPANS)
        # Every training query had exactly one answer, so these networks always find exactly one.
        candidates = [
            Candidate(
                float(steps.edges[start]), float(steps.edges[end]), probability, float(not rank), steps.edges
            )
            for rank, (start, end, probability) in enumerate(ranked)
        ]
        lane = as_lane(inside_probability(spans), np.r_[steps.edges[:-1], steps.duration])
        return Findings(steps.duration, candidates, 1.0, type(self.network).__name__, {"seen": lane})

    def workings(self, source: Source, query: Query) -> Workings:
        steps, scores = self._score(source, query)
        return steps.edges, scores

    def _score(self, source: Source, query: Query) -> tuple[Steps, Scores]:
        if query.picture is not None:
            raise InputError("This checkpoint reads sentences only; search by picture with the model auto.")
        memo = source.memo
        if self not in memo:
            features = self._features(source)
            memo[self] = features, self._steps(source, features)
        features, steps = memo[self]
        return steps, run_network(self.network, [steps.example(*self._tokens(query.text, features))])

    def _features(self, source: Source) -> Features:
        if source.features is not None:
            features = Features.of(source.features)
            check_features(features, self.pipeline, source.name)
            return features
        if not self.pipeline.made_by:
            raise InputError(f"{FEATURES_ONLY}; for raw video, train on what `scrubless extract` makes.")
        if not source.media:
            raise InputError(f"This checkpoint needs a picture, and {source.name} has none; add the video.")

        def report(task: str, fraction: float) -> None:
            if source.cancelled.is_set():
                raise CancelledError
            self.progress(task, fraction)

        return Features.join([self._extraction.run(source.media, progress=report)])

    def _steps(self, source: Source, features: Features) -> Steps:
        subtitles = None
        if self.pipeline.subtitles == "embedded":
            subtitles = embed_subtitles(features, source.cues, source.duration, self.pipeline, self._text)
        elif self.pipeline.subtitles == "published" and (subtitles := features.subtitles) is None:
            raise InputError(f"{FEATURES_ONLY}; give the subtitles' too, with --subtitle-features.")
        steps = make_steps(features, source.duration, subtitles, self.pipeline, self.network.grid)
        added = self.pipeline.hint_width
        _check_width(steps.visual.shape[1] - added, self.network.config.visual_width - added, "features")
        if steps.subtitles is not None:
            _check_width(steps.subtitles.shape[1], self.network.config.subtitle_width, "subtitle features")
        return steps

    def _tokens(self, text: str, features: Features) -> tuple[np.ndarray, np.ndarray]:
        if self.pipeline.text:
            return self._text.embed([text])[0], self.vocabulary.indices(self._text.tokenize(text))
        if (tokens := features.queries.get(text)) is None:
            raise InputError(f"{FEATURES_ONLY}; give the queries' too, with --query-features.")
        _check_width(tokens.shape[1], self.network.config.token_width, "query features")
        return tokens, np.zeros(len(tokens), np.int64)

    @cached_property
    def _extraction(self) -> Extraction:
        made_by = self.pipeline.made_by or {}
        visual = [rebuild_extractor(record, self.device, self.progress) for record in made_by["visual"]]
        return Extraction(visual, None, made_by["step_seconds"])

    @cached_property
    def _text(self) -> TextExtractor:
        return rebuild_extractor(self.pipeline.text or {}, self.device, self.progress)


def _check_width(found: int, width: int, name: str) -> None:
    if found != width:
        raise InputError(f"The {name} are {found} wide; give the {width}-wide ones that were trained on.")
