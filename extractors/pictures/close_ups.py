"""A second view of a short, uncut video: the regions of each picture, weighted by how much moves in them.

In one room every frame looks alike to the model, and what happens is small in it.
"""

import threading
from dataclasses import dataclass

import numpy as np

from extractors.encoders.picture import squares
from extractors.media.timeline import SHORT_STEPS
from extractors.pictures.chunks import Chunks
from extractors.runtime.scheduler import Check

VERSION = 2
ONE_SCENE_SPREAD = 0.1
NOISE_LEVELS = 4
SLIGHT_MOTION = 200
"""In grey levels, summed over a thumbnail. Less motion than this has little say."""
OUTER_WEIGHT = 0.3
BLUR_PATCHES = 0.7


@dataclass(frozen=True)
class Regions:
    embeddings: np.ndarray
    """(pictures, regions, width) float32, of unit length."""
    shares: np.ndarray
    """(pictures, regions): each region's share of the picture's motion."""


class CloseUps:
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._part = f"close-ups-{VERSION}"
        self._saving = threading.Lock()
        stored = chunks.store.load_part(self._part) or {}
        self.embeddings = {int(step): embeddings for step, embeddings in stored.items()}

    def choose_steps(self) -> np.ndarray:
        """The first look, which must be known, if the video is short and all one scene. Otherwise none."""
        steps = self._chunks.first_look
        if not self._chunks.encoder.regions:
            return steps[:0]
        spread = 1 - np.linalg.norm(self._chunks.store.embeddings[steps].astype(np.float32).mean(axis=0))
        return steps if len(self._chunks.frames) <= SHORT_STEPS and spread < ONE_SCENE_SPREAD else steps[:0]

    def compute(self, steps: np.ndarray, check: Check) -> None:
        """For known steps of one chunk."""
        chunks, regions = self._chunks, self._chunks.encoder.regions
        assert regions
        sources = {
            step: int(chunks.store.sources[step]) for step in steps.tolist() if step not in self.embeddings
        }
        pooled = {
            source: regions.pool_regions(tokens, _grid(regions.across)).astype(np.float16)
            for source, tokens in chunks.tokens(sorted(set(sources.values())), check).items()
        }
        with self._saving:
            self.embeddings.update({step: pooled[source] for step, source in sources.items()})
            if sources:
                chunks.store.save_part(
                    self._part, {str(step): rows for step, rows in self.embeddings.items()}
                )

    def regions(self, steps: np.ndarray) -> Regions:
        """Of steps that have been computed."""
        greys, regions = self._chunks.store.grey(steps), self._chunks.encoder.regions
        assert regions
        embeddings = np.array([self.embeddings[step] for step in steps], np.float32)
        shares = [motion_shares(greys, row, regions.across) for row in range(len(steps))]
        return Regions(embeddings, np.array(shares))


def _grid(across: int) -> np.ndarray:
    return squares(across, np.linspace(2, across - 2, 5), side=4)


def motion_shares(thumbnails: np.ndarray, row: int, across: int) -> np.ndarray:
    """For each region, its share of what changes around one of the thumbnails. Equal, if nothing does."""
    around = np.arange(max(row - 2, 0), min(row + 3, len(thumbnails)))
    weights = np.where((around[:-1] == row) | (around[1:] == row), 1, OUTER_WEIGHT)
    changes = np.maximum(np.abs(np.diff(thumbnails[around].astype(float), axis=0)) - NOISE_LEVELS, 0)
    motion = np.tensordot(weights / (changes.sum(axis=(1, 2)) + SLIGHT_MOTION), changes, axes=1)
    pixels = (np.arange(len(motion)) + 0.5) * across / len(motion)
    to_patches = np.exp(-0.5 * ((np.arange(across)[:, None] + 0.5 - pixels) / BLUR_PATCHES) ** 2)
    shares = _grid(across) @ (to_patches @ motion @ to_patches.T).ravel() ** 2 + 1e-12
    return shares / shares.sum()
