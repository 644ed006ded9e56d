"""What can be known of a video's pictures before any query."""

from collections.abc import Mapping

import numpy as np

from extractors.pictures.pictures import Pictures
from extractors.vectors import unit

REACHES = (1, 3, 10)
"""In pictures: how far to each side of a border two scenes are compared."""


class Bank:
    """Sentences and pictures in general, which put any encoder's cosines on one scale."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """`bank` holds the sentences. Pictures have an `average`, and vary along the rows of `spread`."""
        self.sentences, self.average, self.spread = (
            arrays[name].astype(np.float32) for name in ("bank", "average", "spread")
        )
        self.unit = float(np.linalg.norm(self.sentences @ self.spread.T, axis=1).mean())
        """How much a sentence's cosine usually varies from one picture to another."""

    def levels(self, embeddings: np.ndarray) -> np.ndarray:
        """(N, 2) each picture's mean and soft maximum over the sentences. Some pictures match everything."""
        scores = embeddings @ self.sentences.T / self.unit
        return np.column_stack([scores.mean(axis=1), np.log(np.exp(scores).mean(axis=1))])


class Footage:
    def __init__(self, pictures: Pictures, bank: Bank) -> None:
        self.pictures, self.bank, self.duration = pictures, bank, pictures.duration
        self.levels = bank.levels(embeddings := pictures.embeddings)
        self.seconds = np.diff(pictures.borders)
        self.shots = np.cumsum(pictures.cuts) - pictures.cuts[0]
        """(N,) the number of each picture's shot."""
        self.mean = (self.seconds @ embeddings / self.seconds.sum()).astype(np.float32)
        self.own = unit(embeddings - self.mean)
        """What each picture shows beyond what they all do."""
        self.novelty = 1 - embeddings @ unit(self.mean)
        self.changes = changes_across(embeddings, REACHES)


def changes_across(embeddings: np.ndarray, reaches: tuple[int, ...]) -> np.ndarray:
    """(N + 1, reaches, 2): how unlike the pictures around each border are, on average and at the least.

    A scene that cuts between two cameras comes back, which only the likest pair shows.
    """
    count, widest = len(embeddings), max(reaches)
    ahead = np.full((count + widest, 2 * widest), np.nan)  # Row -1 is outside the video.
    for lag in range(1, min(2 * widest, count)):
        ahead[: count - lag, lag] = np.einsum("nd,nd->n", embeddings[:-lag], embeddings[lag:])
    changes = np.zeros((count + 1, len(reaches), 2))
    for column, reach in enumerate(reaches if count > 1 else ()):
        back, forth = np.ogrid[:reach, :reach]
        across = ahead[np.arange(count - 1)[:, None, None] - back, back + forth + 1]
        changes[1:-1, column] = 1 - np.column_stack([np.nanmean(across, (1, 2)), np.nanmax(across, (1, 2))])
    return changes.clip(0)
