"""Features in files: as data sets publish them, and as `scrubless extract` writes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from extractors.errors import InputError
from extractors.files import replacing
from extractors.folders import Folder, spellings

FORMAT = 1
ARRAY_SUFFIXES = (".npy", ".npz")
ARRAY_NAMES = ("features", "c3d_features", "last_hidden_state")
"""Preferred, in this order, where a file or an HDF5 group holds several arrays."""


@dataclass(frozen=True)
class FeatureFile:
    """Published files have only `steps`."""

    steps: np.ndarray
    """(T, width)"""
    subtitles: np.ndarray | None = None
    """(T, subtitle width)"""
    duration: float | None = None
    made_by: dict[str, Any] | None = None
    """The "visual" and "text" extractors' records, and the "step_seconds"."""
    content: str | None = None
    """Changes with the video and its subtitles."""

    def save(self, path: Path) -> None:
        note = {"format": FORMAT, "duration": self.duration, "made_by": self.made_by, "content": self.content}
        arrays: dict[str, Any] = {"features": self.steps, "scrubless": json.dumps(note)}
        if self.subtitles is not None:
            arrays["subtitles"] = self.subtitles
        with replacing(path) as partial:
            np.savez(partial, **arrays)

    @classmethod
    def load(cls, path: Path) -> "FeatureFile":
        if not path.is_file():
            raise InputError(f"There is no file {path}; check the name.")
        try:
            with path.open("rb") as file:
                stored = np.load(file)
                if isinstance(stored, np.ndarray) or "scrubless" not in stored:
                    return cls(as_steps(stored, path.name))
                note = json.loads(str(stored["scrubless"]))
                if note.pop("format") > FORMAT:
                    raise InputError(f"{path.name} was written by a newer Scrubless; upgrade to use it.")
                return cls(stored["features"], stored.get("subtitles"), **note)
        except (ValueError, EOFError, KeyError, BadZipFile):
            raise InputError(f"{path.name} is damaged or not a .npy or .npz file of numbers.") from None


def as_steps(stored: Any, name: str) -> np.ndarray:
    """(T, width), from an array or from a group that holds one."""
    if hasattr(stored, "keys"):
        keys = [key for key in ARRAY_NAMES if key in stored][:1] or list(stored)
        if len(keys) != 1:
            raise InputError(f"{name} holds {len(keys)} arrays; name the one to use 'features'.")
        stored = stored[keys[0]]
    steps = np.asarray(stored)
    while steps.ndim > 2 and 1 in steps.shape:  # I3D's come as (T, 1, 1, 1024), or (1, T, 1024).
        steps = steps.squeeze(steps.ndim - 1 - steps.shape[::-1].index(1))
    if steps.ndim != 2 or not steps.size or steps.dtype.kind not in "fiu" or not np.isfinite(steps).all():
        raise InputError(f"{name} has the shape {steps.shape}; features must be finite, with a row per step.")
    return steps


class FeatureStore:
    """A folder of .npy or .npz files, or one HDF5 file, with an entry for each video or query."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = Folder(path, ARRAY_SUFFIXES) if path.is_dir() else None
        if not self.folder:
            import h5py

            if not h5py.is_hdf5(path):
                raise InputError(f"{path} is neither a folder of .npy or .npz files nor an HDF5 file.")
            self.hdf5 = h5py.File(path, "r")

    def check(self, key: str) -> None:
        """Raises if there is no such entry."""
        self.folder.find(key) if self.folder else self._hdf5_key(key)

    def read(self, key: str) -> FeatureFile:
        if self.folder:
            return FeatureFile.load(self.folder.find(key))
        return FeatureFile(as_steps(self.hdf5[self._hdf5_key(key)], f"{key} in {self.path.name}"))

    def _hdf5_key(self, key: str) -> str:
        for name in spellings(key):
            if name in self.hdf5:
                return name
        raise InputError(f"{self.path.name} has no features for {key}; add them, or remove its labels.")
