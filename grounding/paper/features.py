"""Everything that is known about one video in the form of ready-made features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from extractors.errors import InputError
from extractors.features.feature_files import FeatureFile, as_steps


@dataclass(frozen=True)
class Features:
    visual: Sequence[np.ndarray]
    """(T, width) for each kind, such as ResNet and I3D."""
    subtitles: np.ndarray | None = None
    """(T, width)"""
    queries: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Published (L, width) token features, by the query's text."""
    duration: float | None = None
    made_by: dict[str, Any] | None = None
    """As in `FeatureFile`. None for published features, whose extractor cannot be rebuilt."""

    @classmethod
    def join(cls, files: Sequence[FeatureFile]) -> "Features":
        first = files[0]
        if len(files) > 1 and any(file.made_by for file in files):
            raise InputError(
                "Extracted features cannot be joined later; name both extractors in one extract."
            )
        return cls([file.steps for file in files], first.subtitles, {}, first.duration, first.made_by)

    @classmethod
    def of(cls, features: "Features | np.ndarray | Path | str") -> "Features":
        """From whatever `Finder.open` takes as `features`."""
        if isinstance(features, Features):
            return features
        if isinstance(features, np.ndarray):
            return cls([as_steps(features, "The array")])
        return cls.join([FeatureFile.load(Path(features).expanduser())])
