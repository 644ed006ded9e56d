"""From features and words to a network's input: the same steps in training and in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from extractors.errors import InputError
from extractors.features.catalogue import comparable
from extractors.features.extractor import TextExtractor
from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.example import Example
from grounding.paper import hints
from grounding.paper.features import Features
from grounding.spans import average_between, resample


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    """Chosen by a recipe, and kept by its checkpoint."""

    step_seconds: float | None = None
    """The time between two rows of features. Without it, they are spread evenly over the video."""
    max_steps: int = 256
    """For a network with no grid: a longer video is averaged down to this."""
    centre: bool = False
    """Takes the video's own mean from its features, so that changes count for more than the room. Ours."""
    feature_gain: float = 1.0
    """Scales the visual features. Below 1, a network learns from the two hints first. Ours."""
    change_gain: float = 0.0
    """Above 0, `hints.changes` joins the visual features, scaled by this."""
    clock_gain: float = 0.0
    """The same for `hints.clock`."""
    blind: bool = False
    """Zeroes the video, but not the clock: the control for what the query alone gives away."""
    decoding: Literal["likeliest", "expected_iou"] = "likeliest"

    def __post_init__(self) -> None:
        if self.max_steps < 1 or (self.step_seconds is not None and self.step_seconds <= 0):
            raise ValueError("max_steps and step_seconds must be above 0")

    @property
    def hint_width(self) -> int:
        return bool(self.change_gain) * hints.CHANGES_WIDTH + bool(self.clock_gain) * hints.CLOCK_WIDTH


@dataclass(frozen=True, kw_only=True)
class Pipeline(InputSettings):
    kind: str = "paper"
    made_by: dict[str, Any] | None
    """As in `FeatureFile`. None for published features."""
    text: dict[str, Any] | None
    """The text extractor's record. None for published features of the queries."""
    subtitles: Literal["none", "embedded", "published"]


@dataclass(frozen=True)
class Steps:
    """One video, ready for the network."""

    edges: np.ndarray
    """(T + 1,) in seconds."""
    duration: float
    visual: np.ndarray
    subtitles: np.ndarray | None

    def example(
        self, tokens: np.ndarray, words: np.ndarray, window: Sequence[float] | None = None
    ) -> Example:
        span = window and np.interp(window, self.edges, np.arange(len(self.edges))).tolist()
        return Example(self.visual, tokens, words, self.subtitles, (span[0], span[1]) if span else None)


def make_steps(
    features: Features,
    duration: float | None,
    subtitles: np.ndarray | None,
    settings: InputSettings,
    grid: int | None,
) -> Steps:
    count = len(features.visual[0])
    covered = settings.step_seconds * count if settings.step_seconds else None
    if not (duration := features.duration or duration or covered):
        raise InputError(
            "The features do not say how long their video is; give durations with the labels (for "
            "Charades-STA, put Charades_v1_*.csv beside them), or train with data.step_seconds."
        )
    step_seconds = settings.step_seconds or duration / count
    # The last row may reach past the video's end, or stop a little before it.
    end = min(duration / step_seconds, count)
    if grid or end > settings.max_steps:
        cuts = np.linspace(0, end, (grid or settings.max_steps) + 1)
    else:
        cuts = np.append(np.arange(max(np.ceil(end - 1e-3), 1)), end)

    def prepare(parts: Sequence[np.ndarray]) -> np.ndarray:
        rows = np.concatenate([resample(unit(part.astype(np.float32)), count) for part in parts], axis=1)
        if settings.centre:
            rows -= rows.mean(axis=0)
            rows /= np.sqrt(np.square(rows).sum(axis=1).mean()) + 1e-3
        # Entries near 1 are what the layers' initial weights expect.
        rows *= 0 if settings.blind else rows.shape[1] ** 0.5
        return average_between(rows, cuts)

    said = None if subtitles is None else prepare([subtitles]).astype(np.float16)
    edges = np.minimum(cuts * step_seconds, duration)
    seen = prepare(features.visual)
    columns = [settings.feature_gain * seen]
    if settings.change_gain:
        columns.append(settings.change_gain * hints.changes(seen))
    if settings.clock_gain:
        columns.append(settings.clock_gain * hints.clock(edges, duration))
    return Steps(edges, duration, np.hstack(columns).astype(np.float16), said)


def embed_subtitles(
    features: Features,
    cues: Sequence[Cue],
    duration: float | None,
    settings: InputSettings,
    text: TextExtractor,
) -> np.ndarray:
    """A row for each row of features: from the cues, or else as stored, or else silence."""
    if not cues and features.subtitles is not None:
        return features.subtitles
    count = len(features.visual[0])
    step_seconds = settings.step_seconds or (features.duration or duration or 0) / count
    return text.extract(cues, np.arange(count + 1) * step_seconds)


def check_features(features: Features, pipeline: Pipeline, name: str) -> None:
    """Features of the right width from another extractor would give answers that only look right."""
    found, wanted = (
        made_by and comparable([made_by["visual"], made_by["step_seconds"]])
        for made_by in (features.made_by, pipeline.made_by)
    )
    embedded_by = features.made_by and features.subtitles is not None and features.made_by["text"]
    if pipeline.subtitles == "embedded" and embedded_by:
        found, wanted = [found, comparable(embedded_by)], [wanted, comparable(pipeline.text)]
    if found != wanted:
        raise InputError(
            f"The features of {name} are {describe(features.made_by)}, but the model needs exactly those "
            f"that it learns from: {describe(pipeline.made_by)}."
        )


def describe(made_by: dict[str, Any] | None) -> str:
    if not made_by:
        return "published ones"
    extractors = [*made_by["visual"], *filter(None, [made_by["text"]])]
    names = " + ".join(extractor["name"] for extractor in extractors)
    return f"{names} from `scrubless extract` at {made_by['step_seconds']:g} s"
