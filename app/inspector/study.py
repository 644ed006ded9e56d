"""A labelled set, and the evaluations of models on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assets import EXAMPLE_LABELS
from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.progress import Progress, silent
from extractors.runtime.jobs import Job
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.failures import Outcome, diagnose
from grounding.evaluation.labels import Label, by_video, read_scorable
from grounding.evaluation.metrics import RANKS, Measures, measure
from grounding.evaluation.predict import predict
from grounding.evaluation.predictions import Prediction, matches_of, pair_with, ranked_of, read_predictions

if TYPE_CHECKING:
    from grounding.finder import Finder


@dataclass(frozen=True)
class Study:
    path: Path
    labels: list[Label]
    corpus: Corpus | None
    """None where there is nothing to search or play, and only files of predictions can be looked at."""
    notes: list[str]

    @classmethod
    def read(cls, path: Path, corpus: Corpus | None = None) -> Study:
        labels, report = read_scorable(path)
        if corpus == Corpus():
            corpus = None
        if corpus:
            corpus.check(by_video(labels))
        return cls(path, labels, corpus, report.lines())

    @classmethod
    def example(cls) -> Study:
        folder = EXAMPLE_LABELS.parent
        return cls.read(EXAMPLE_LABELS, Corpus(videos=folder, subtitles=folder))

    @cached_property
    def durations(self) -> dict[str, float | None]:
        """By video: what the labels say, or else the file. None if neither is there to ask."""
        durations = {}
        for vid, labels in by_video(self.labels).items():
            video = self.corpus and self.corpus.video(vid)
            durations[vid] = labels[0].duration or (probe(video).duration if video else None)
        return durations


@dataclass(eq=False)
class Evaluation:
    """One system's answers to a study's labels: read from a file, or still to be made by `model`."""

    name: str
    study: Study
    model: str | None = None
    predictions: list[Prediction] | None = None
    job: Job[None] | None = None
    """What makes its predictions for the page, once that has started."""

    @classmethod
    def read(cls, path: Path, study: Study) -> Evaluation:
        predictions = read_predictions(path)
        pair_with(predictions, study.labels)  # Refuses the predictions of another set.
        return cls(path.name, study, predictions=predictions)

    @classmethod
    def plan(cls, name: str, model: str, study: Study) -> Evaluation:
        if not study.corpus:
            raise InputError(
                f"{study.path.name} has nothing to search; name its videos, subtitles or features, "
                "or give a file of predictions."
            )
        return cls(name, study, model)

    def evaluate(self, finder: Finder, progress: Progress = silent) -> None:
        def report(task: str, fraction: float) -> None:
            progress(f"{task} {self.name}", fraction)

        places = asdict(self.study.corpus or Corpus())
        self.predictions = predict(finder, self.study.labels, model=self.model, progress=report, **places)

    @property
    def failed(self) -> bool:
        """Or was cancelled."""
        return bool(self.job and self.job.ended and self.predictions is None)

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def forget_failure(self) -> None:
        """It can then be started again."""
        if self.failed:
            self.job = None

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return diagnose(self._answers, self.study.labels)

    @cached_property
    def measures(self) -> list[Measures]:
        return [measure(*pair) for pair in self.pairs]

    @cached_property
    def pairs(self) -> list[tuple[Prediction, Label]]:
        return list(zip(pair_with(self._answers, self.study.labels), self.study.labels, strict=True))

    def answer(self, index: int) -> dict[str, Any]:
        """One label's, as the player takes it: every match, and then guesses up to five."""
        prediction, _ = self.pairs[index]
        matches = matches_of(prediction).tolist()
        guesses = [window for window in ranked_of(prediction).tolist() if window not in matches]
        windows = (matches + guesses)[: max(len(matches), max(RANKS))]
        moments = [
            {"start": start, "end": end, "confidence": confidence, "guess": rank >= len(matches)}
            for rank, (start, end, confidence) in enumerate(windows)
        ]
        return {"found": bool(matches), "moments": moments, "lanes": {}}

    @property
    def _answers(self) -> Sequence[Prediction]:
        if self.predictions is None:
            raise InputError(f"{self.name} has not been evaluated yet: wait for it to finish.")
        return self.predictions


@dataclass(frozen=True)
class Inspection:
    """What the operator asked for on the command line. Every visitor starts from it."""

    study: Study
    evaluations: list[Evaluation]
    label_folder: Path | None = None
