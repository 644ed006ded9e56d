"""What all extractors of raw features have in common. Weights load on first use."""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from extractors.cache import Cache, fingerprint
from extractors.encoders.hub import HubModel
from extractors.errors import InputError, ModelError
from extractors.progress import Progress, silent
from extractors.text.cue import Cue

if TYPE_CHECKING:
    from extractors.media.probe import Media

FRAME_SIZE = 224
CHUNK_FRAMES = 192
"""Decoded, embedded and cached together, which bounds both memory and the work that a kill loses."""


class Extractor(ABC):
    def __init__(
        self, name: str, path: Path | None, device: str = "cpu", progress: Progress = silent
    ) -> None:
        """`path` is the user's own weights, in place of the Hub's."""
        self.name, self.path, self.device, self.progress = name, path, device, progress

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """The weights and the settings: equal only between extractors that give the same features."""

    def record(self) -> dict[str, Any]:
        """What a checkpoint keeps, to build this extractor again."""
        return {
            "name": self.name,
            "path": self.path and str(self.path.absolute()),
            "identity": self.identity(),
        }

    def locate(self, hub: HubModel | None) -> Path:
        """The user's file or folder, or else the Hub's folder."""
        if self.path is None and hub:
            return hub.folder(self.progress)
        assert self.path is not None
        if self.path.exists():
            return self.path
        moved = Path(os.environ.get("SCRUBLESS_MODELS", ""), self.path.name).expanduser()
        if "SCRUBLESS_MODELS" in os.environ and moved.exists():
            return moved
        raise ModelError(
            f"The weights for {self.name} are not at {self.path}; put them there, or in a folder that "
            "SCRUBLESS_MODELS names."
        )


class VisualExtractor(Extractor):
    rate: float
    """Samples a second."""
    frames = 1
    """In each sample, spread evenly over its time."""

    @property
    def side(self) -> int:
        return FRAME_SIZE

    @abstractmethod
    def embed(self, samples: np.ndarray) -> np.ndarray:
        """(n, frames, side, side, 3) uint8 RGB -> (n, width)"""

    def settings(self) -> dict[str, Any]:
        return {"rate": self.rate, "frames": self.frames, "size": self.side}

    def cache_key(self) -> dict[str, Any]:
        return {"extractor": self.name, **self.identity()}

    def extract(self, media: Media, step_seconds: float, progress: Progress = silent) -> np.ndarray:
        """(T, width): the maximum over the samples in each step. The last step may be short."""
        from extractors.media.frames import read_frames

        if not media.has_video:
            raise InputError(f"{media.path.name} has no picture; choose a video.")
        times = (np.arange(max(round(media.duration * self.rate), 1)) + 0.5) / self.rate
        offsets = ((np.arange(self.frames) + 0.5) / self.frames - 0.5) / self.rate
        cache, content, key = Cache(), fingerprint(media.path), self.cache_key()
        chunks, size = [], CHUNK_FRAMES // self.frames
        for first in range(0, len(times), size):
            if not (chunk := cache.load(content, key, str(first))):
                wanted = np.minimum(times[first : first + size, None] + offsets, media.duration)
                frames = read_frames(media, wanted.ravel(), (self.side, self.side))
                samples = frames.reshape(*wanted.shape, *frames.shape[1:])
                chunk = {"features": self.embed(samples).astype(np.float16)}
                cache.save(content, key, str(first), chunk)
            chunks.append(chunk["features"])
            progress(f"Extracting {self.name} features", min((first + size) / len(times), 1))
        step_starts = np.arange(max(math.ceil(media.duration / step_seconds), 1)) * step_seconds
        firsts = np.minimum(np.searchsorted(times, step_starts), len(times) - 1)
        return np.maximum.reduceat(np.concatenate(chunks), firsts)


class TextExtractor(Extractor):
    @abstractmethod
    def tokenize(self, text: str) -> list[str]:
        """At least one token, and the very ones that `embed` gives rows for."""

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> list[np.ndarray]:
        """(L, width) each."""

    def extract(self, cues: Sequence[Cue], edges: np.ndarray) -> np.ndarray:
        """(T, width): the maximum over the tokens said between each two edges, or zeros in silence."""
        steps = np.full((len(edges) - 1, self.width), -np.inf, np.float16)
        for first in range(0, len(cues), 256):
            group = cues[first : first + 256]
            for cue, tokens in zip(group, self.embed([cue.text for cue in group]), strict=True):
                during = slice(
                    np.searchsorted(edges[1:], cue.start, "right"), np.searchsorted(edges, cue.end)
                )
                steps[during] = np.maximum(steps[during], tokens.max(axis=0))
        return np.nan_to_num(steps, neginf=0)
