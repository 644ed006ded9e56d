"""What a trained network has to beat: answers that see no video, and answers that need no training."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from extractors.pictures.pictures import Pictures
from grounding.checkpoint import Checkpoint
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.labels import Label, by_video
from grounding.evaluation.predict import open_labelled
from grounding.evaluation.predictions import Prediction
from grounding.query import Query
from grounding.search.seen.evidence import within_shots
from grounding.search.seen.grounder import PictureGrounder
from grounding.spans import joined
from scrubless import Finder

Span = tuple[float, float]

THRESHOLD, FLOOR_PERCENTILE = 0.62, 15


def best_contrast(cosines: np.ndarray, power: float) -> Span:
    """Maximizes (mean inside - mean outside) x (steps inside x steps outside) ^ power."""
    starts, ends = np.triu_indices(len(cosines) + 1, 1)
    inside = ends - starts
    outside = np.maximum(len(cosines) - inside, 1)
    totals = np.r_[0, np.cumsum(cosines - cosines.mean())]
    best = np.argmax(
        (totals[ends] - totals[starts]) * (1 / inside + 1 / outside) * (inside * outside) ** power
    )
    return starts[best], ends[best]


def best_window(cosines: np.ndarray, seconds: int) -> Span:
    start = int(np.convolve(cosines, np.ones(min(seconds, len(cosines))), "valid").argmax())
    return start, start + seconds


ONE_SPAN: dict[str, Callable[[np.ndarray], Span]] = {
    "the whole video": lambda cosines: (0, len(cosines)),
    "best 4 s": lambda cosines: best_window(cosines, 4),
    "best 8 s": lambda cosines: best_window(cosines, 8),
    "contrast, p = 0.5": lambda cosines: best_contrast(cosines, 0.5),
    "contrast, p = 1": lambda cosines: best_contrast(cosines, 1),
}
"""Each reads the query's cosine with every second."""


def runs_above_threshold(pictures: Pictures, scores: np.ndarray) -> list[list[float]]:
    """[start, end, score], best first, from scores that are averaged over three pictures within a shot."""
    scores = within_shots(scores, np.cumsum(pictures.cuts))
    floor = np.percentile(scores, FLOOR_PERCENTILE)
    scores = (scores - floor + 1e-6) / (scores.max() - floor + 1e-6)
    runs = joined(np.column_stack([pictures.borders[:-1], pictures.borders[1:]])[scores >= THRESHOLD])
    return sorted(([*run, scores[pictures.rows(*run)].max()] for run in runs), key=lambda run: -run[2])


def predict_baselines(finder: Finder, labels: Sequence[Label], videos: Path) -> dict[str, list[Prediction]]:
    """All but "network off" have every picture embedded whole. That one thresholds the search's evidence."""
    grounder = PictureGrounder(Checkpoint.load("gmu"), finder.encoders)
    predictions: dict[str, list[Prediction]] = {}
    for group in by_video(labels).values():
        with open_labelled(finder, Corpus(videos=videos), group) as video:
            index = video.source.pictures
            assert index
            pictures = index.look()
            pictures = replace(pictures, embeddings=index.look_closely(np.arange(len(pictures.times))))
            general = grounder.bank.unit * grounder.bank.levels(pictures.embeddings)[:, 1]
            seconds = np.r_[np.arange(max(round(video.duration), 1)), video.duration]
            for label in group:
                seen = grounder.see(video.source, Query.parse(label.query))
                cosines = seen.query.cosines(pictures.embeddings)
                by_second = pictures.average(cosines[:, None], seconds)[:, 0]
                found = {
                    "network off": runs_above_threshold(pictures, seen.fit),
                    "thresholded shots": runs_above_threshold(pictures, cosines - general / 2),
                }
                for name, baseline in ONE_SPAN.items():
                    found[name] = [[*np.minimum(baseline(by_second), video.duration), 1.0]]
                for name, windows in found.items():
                    prediction = {"qid": label.qid, "pred_relevant_windows": windows, "matches": windows}
                    predictions.setdefault(name, []).append(prediction)
    return predictions
