"""Answers labelled queries through `Finder`, so that what is measured is what users get."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from extractors.progress import Progress, silent
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.labels import Label, by_video
from grounding.evaluation.metrics import AP_WINDOWS
from grounding.evaluation.predictions import Prediction, prediction_of

if TYPE_CHECKING:
    from grounding.finder import Finder
    from grounding.video import Video


def open_labelled(finder: Finder, corpus: Corpus, labels: Sequence[Label]) -> Video:
    """Opens the one video that these labels are about."""
    vid = labels[0].vid
    return finder.open(
        corpus.video(vid),
        subtitles=corpus.cues(vid),
        features=corpus.features_of(labels),
        duration=labels[0].duration,
    )


def predict(
    finder: Finder,
    labels: Sequence[Label],
    *,
    model: str | None = None,
    progress: Progress = silent,
    top: int = AP_WINDOWS,
    **places: Path | str | Sequence[Path | str] | None,
) -> list[Prediction]:
    """One prediction for each label, in order. `places` are the fields of `Corpus`, such as `videos`."""
    corpus = Corpus.at(**places)
    groups = by_video(labels)
    corpus.check(groups)
    predictions: dict[Label, Prediction] = {}
    for group in groups.values():
        with open_labelled(finder, corpus, group) as video:
            for label in group:
                answer = video.find(label.query, top=top, model=model)
                predictions[label] = prediction_of(answer, label)
                progress("Evaluating", len(predictions) / len(labels))
    return [predictions[label] for label in labels]
