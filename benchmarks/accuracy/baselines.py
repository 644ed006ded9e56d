"""What a trained network has to beat: answers that see no video, and answers that need no training."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from grounding.evaluation.labels import Label, by_video
from grounding.evaluation.metrics import Prediction
from scrubless import Finder

Span = tuple[float, float]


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


BASELINES: dict[str, Callable[[np.ndarray], Span]] = {
    "blind: the whole video": lambda cosines: (0, len(cosines)),
    "blind: the first 30%": lambda cosines: (0, 0.3 * len(cosines)),
    "blind: the last 30%": lambda cosines: (0.7 * len(cosines), len(cosines)),
    "training-free: best 4 s": lambda cosines: best_window(cosines, 4),
    "training-free: best 8 s": lambda cosines: best_window(cosines, 8),
    "training-free: contrast, p = 0.5": lambda cosines: best_contrast(cosines, 0.5),
    "training-free: contrast, p = 1": lambda cosines: best_contrast(cosines, 1),
}


def predict_baselines(finder: Finder, labels: Sequence[Label], videos: Path) -> dict[str, list[Prediction]]:
    """Each baseline, from the cosine of the query with every second of the video."""
    predictions: dict[str, list[Prediction]] = {name: [] for name in BASELINES}
    for vid, group in by_video(labels).items():
        with finder.open(videos / f"{vid}.mp4") as video:
            pictures = video.source.pictures
            assert pictures
            embeddings = pictures.look(range(pictures.steps)).embeddings
        queries = finder.encoders.pictures.embed_texts([label.query for label in group])
        for label, cosines in zip(group, queries @ embeddings.T, strict=True):
            for name, baseline in BASELINES.items():
                window = [*np.minimum(baseline(cosines), video.duration), 1.0]
                predictions[name].append({"qid": label.qid, "pred_relevant_windows": [window]})
    return predictions
