"""What the `open` PEARL trains on: GMU's examples, and others about what is said."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from grounding.encoders import Encoders
from grounding.example import Example
from grounding.search.said.network import without_words
from grounding.search.said.windows import STEPS, steps_for, window_example, zoom_seconds
from grounding.search.seen.inputs import SeenInputs
from grounding.settings import read_settings
from grounding.training.data.request import DataRequest, TrainingData
from grounding.training.data.said.fitting import fit_regressions
from grounding.training.data.said.recordings import Recording, load_recordings
from grounding.training.data.said.samples import LabelledEvidence, Mixer
from grounding.training.data.said.transcripts import Transcripts
from grounding.training.data.seen.shipped import PictureSettings, channel_names, training_videos

HELD_OUT_PERCENT = 6


@dataclass(frozen=True, kw_only=True)
class SpokenSettings(PictureSettings):
    spoken: Path
    """Holds a folder for each of `sets`, with train.jsonl and subtitles/."""
    sets: dict[str, Any]
    """Each folder's name, and how often it is drawn from."""
    pictures: float = 0.35
    """The share of the examples that are about the picture alone."""
    both: float = 0.12
    """The share of the others that are about picture and words together."""
    distracted: float = 0.3
    """How often a query about the words comes with unrelated pictures, and not with none."""
    noise: float = 0.0
    """Jitters the evidence from the words by this share, or a few hundred sections are learned by heart."""
    judged: int = 800
    """Queries to fit each regression on."""

    def __post_init__(self) -> None:
        if not self.sets or not all(
            isinstance(share, int | float) and share > 0 for share in self.sets.values()
        ):
            raise ValueError("sets must give each folder's name a number above 0")
        if not 0 <= self.pictures < 1:
            raise ValueError("pictures must be 0 or more, and below 1")


def draw_cases(
    mixer: Mixer, settings: SpokenSettings, rng: np.random.Generator
) -> Iterator[LabelledEvidence]:
    while True:
        if rng.random() < settings.both:
            yield mixer.about_both(rng, long=rng.random() < 0.08)
        else:
            yield mixer.about_words(rng, watched=rng.random() < settings.distracted)


def draw_edges(case: LabelledEvidence, rng: np.random.Generator) -> np.ndarray:
    """A window such as a search of words would score: the whole video, a long part of it, or a zoom."""
    first, last = case.truth[0]
    duration = length = case.evidence.duration
    form, step = rng.random(), duration / STEPS
    if form < (0.5 if last - first < 3 * step else 0.1):
        length = zoom_seconds(last - first + step * rng.random() ** 3, step * rng.random())
    elif form > 0.65:
        length = max(duration * rng.uniform(0.4, 1), 2 * (last - first), STEPS)
    length = min(length, duration)
    start = np.clip(last - length + rng.beta(2, 2) * (length - last + first), 0, duration - length)
    steps = steps_for(length)
    if length > STEPS:
        steps = round(steps * rng.uniform(0.8, 1))
    return np.linspace(start, start + length, steps + 1)


def draw_examples(
    mixer: Mixer, settings: SpokenSettings, inputs: SeenInputs, seed: list[int], count: int
) -> list[Example]:
    rng, pictured = np.random.default_rng(seed), int(settings.pictures * count)
    # Matching a query to the talk costs more than a window on it, so each case is shown twice.
    cases = islice(
        chain.from_iterable([case] * 2 for case in draw_cases(mixer, settings, rng)), count - pictured
    )
    examples = [window_example(case.evidence, draw_edges(case, rng), inputs, case.truth) for case in cases]
    for words in (example.subtitles for example in examples):
        assert words is not None
        words *= 1 + settings.noise * rng.standard_normal(words.shape, np.float32)
        width = words.shape[1]
    return examples + [
        without_words(one, width) for one in mixer.videos.examples(inputs, [*seed, 1], pictured)
    ]


def is_held_out(recording: Recording) -> bool:
    return zlib.crc32(f"{recording.cues[-1].text}{len(recording.cues)}".encode()) % 100 < HELD_OUT_PERCENT


def training_data(request: DataRequest) -> TrainingData:
    settings = read_settings(SpokenSettings, request.settings, "data")
    encoders, styles = Encoders(request.device, request.progress), list(settings.sets.values())
    encoder, sentences = encoders.pictures, encoders.sentences
    train_videos, validation_videos, arrays = training_videos(settings, request, encoder)
    recordings = [
        recording
        for style, name in enumerate(settings.sets)
        for recording in load_recordings(settings.spoken / name, style, sentences)
    ]
    kept = [one for one in recordings if not is_held_out(one)]
    rest = [one for one in recordings if is_held_out(one)] or kept
    train = Mixer(Transcripts(kept, styles), train_videos, encoder, sentences)
    signposts = train.transcripts.signposts
    validation = Mixer(Transcripts(rest, styles, signposts), validation_videos, encoder, sentences)
    inputs = SeenInputs(channel_names(train.videos))
    return TrainingData(
        train=lambda epoch: draw_examples(
            train, settings, inputs, [request.seed, epoch + 1], settings.examples
        ),
        validation=draw_examples(
            validation, replace(settings, noise=0), inputs, [0], min(settings.examples, 500)
        ),
        pipeline={
            "kind": "spoken",
            "pictures": encoder.identity,
            "words": sentences.settings["weights"],
            "channels": inputs.channels,
        },
        vocabulary=[""],
        arrays=arrays | {"signposts": signposts},
        finish=partial(fit_regressions, train, inputs, settings.judged),
    )
