"""What the `open` PEARL trains on, and the fitting of its judges afterwards."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from extractors.encoders.default import picture_encoder
from extractors.encoders.sentences import Sentences
from grounding.example import Example
from grounding.models.network import Network
from grounding.search import logistic
from grounding.search.said.judge import candidate_features, mention_features, picture_features
from grounding.search.said.network import PairedPEARL
from grounding.search.said.windows import STEPS, search, steps_for, window_example, zoom_seconds
from grounding.search.seen.windows import CELLS
from grounding.settings import read_settings
from grounding.spans import iou
from grounding.training.data.request import DataRequest, TrainingData
from grounding.training.data.said.recordings import Recording, load_recordings
from grounding.training.data.said.samples import LabelledEvidence, Mixer, PearlClipVideos
from grounding.training.data.said.transcripts import Transcripts
from grounding.training.data.seen.clips import load_clips
from grounding.training.data.seen.fitting import fit_judge, fit_presence
from grounding.training.data.seen.own_labels import window_around
from grounding.training.data.seen.shipped import embed_bank

HELD_OUT_PERCENT = 6
QUERIES_PER_VIDEO = 3
PRESENT_FOUND = 0.97
"""The share of training queries that `found` is set to accept. Some of the rest are about nothing said."""


@dataclass(frozen=True, kw_only=True)
class SpokenSettings:
    clips: Path
    spoken: Path
    """Holds a folder for each of `sets`, with train.jsonl and subtitles/."""
    sets: dict[str, Any]
    """Each folder's name, and how often it is drawn from."""
    examples: int = 8000
    """In each epoch, all new."""
    pictures: float = 0.34
    both: float = 0.07
    """The shares of the queries that are about the picture, and about both. The rest are about the words."""
    distracted: float = 0.3
    """How often the other branch holds something unrelated, and is not absent."""
    soft: float = 0.4
    """The share of the videos for picture queries that have no cuts."""
    noise: float = 0.0
    """Jitters the evidence from the words by this share, or a few hundred sections are learned by heart."""
    judged: int = 800
    """Queries to fit each judge on."""

    def __post_init__(self) -> None:
        if not self.sets or not all(
            isinstance(share, int | float) and share > 0 for share in self.sets.values()
        ):
            raise ValueError("sets must give each folder's name a number above 0")


def draw_cases(
    mixer: Mixer, settings: SpokenSettings, rng: np.random.Generator
) -> Iterator[LabelledEvidence]:
    while True:
        about = rng.random()
        if about < settings.pictures:
            sample = mixer.videos.draw(rng)
            footage = mixer.videos.watch(rng, sample)
        for _ in range(QUERIES_PER_VIDEO):
            distracted = rng.random() < settings.distracted
            if about < settings.pictures:
                yield mixer.about_picture(rng, sample, footage, talking=distracted)
            elif about < settings.pictures + settings.both:
                yield mixer.about_both(rng, long=rng.random() < 0.08)
            else:
                yield mixer.about_words(rng, watched=distracted)


def draw_edges(case: LabelledEvidence, rng: np.random.Generator) -> np.ndarray:
    """A window such as a search would score: the whole video, a long part of it, or a zoom."""
    evidence, (first, last) = case.evidence, case.span
    duration = length = evidence.duration
    if evidence.seen and not evidence.said:
        return evidence.seen.footage.grid(*window_around(case.span, duration, rng), CELLS)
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
    mixer: Mixer, settings: SpokenSettings, widths: tuple[int, int], seed: list[int], count: int
) -> list[Example]:
    rng = np.random.default_rng(seed)
    # Matching a query to the talk costs more than a window on it, so each such case is shown twice.
    repeated = ([case] * (2 if case.evidence.said else 1) for case in draw_cases(mixer, settings, rng))
    cases = islice(chain.from_iterable(repeated), count)
    examples = [window_example(case.evidence, draw_edges(case, rng), widths, case.span) for case in cases]
    for words in (example.subtitles for example in examples):
        if words is not None and words.any():
            words *= 1 + settings.noise * rng.standard_normal(words.shape, np.float32)
    return examples


def is_held_out(recording: Recording) -> bool:
    return zlib.crc32(f"{recording.cues[-1].text}{len(recording.cues)}".encode()) % 100 < HELD_OUT_PERCENT


def training_data(request: DataRequest) -> TrainingData:
    settings = read_settings(SpokenSettings, request.settings, "data")
    encoder, sentences = (
        picture_encoder(request.device, request.progress),
        Sentences(request.device, request.progress),
    )
    bank, styles = embed_bank(encoder), list(settings.sets.values())
    videos = partial(PearlClipVideos, encoder=encoder, sentences=sentences, bank=bank, soft=settings.soft)
    train_clips, validation_clips = load_clips(settings.clips, encoder, request.progress)
    recordings = [
        recording
        for style, name in enumerate(settings.sets)
        for recording in load_recordings(settings.spoken / name, style, sentences)
    ]
    kept = [one for one in recordings if not is_held_out(one)]
    rest = [one for one in recordings if is_held_out(one)] or kept
    train = Mixer(Transcripts(kept, styles), videos(train_clips))
    signposts = train.transcripts.signposts
    validation = Mixer(Transcripts(rest, styles, signposts), videos(validation_clips))

    probe = train.about_both(np.random.default_rng(0)).evidence.example(np.arange(2.0), (0, 0))
    assert probe.subtitles is not None
    widths = probe.visual.shape[1], probe.subtitles.shape[1]
    return TrainingData(
        train=lambda epoch: draw_examples(
            train, settings, widths, [request.seed, epoch + 1], settings.examples
        ),
        validation=draw_examples(
            validation, replace(settings, noise=0), widths, [0], min(settings.examples, 300)
        ),
        pipeline={
            "kind": "spoken",
            "pictures": encoder.identity,
            "words": sentences.settings["weights"],
        },
        vocabulary=[""],
        arrays={"bank": bank, "signposts": signposts},
        finish=partial(fit_judges, train, validation, settings.judged),
    )


def fit_judges(train: Mixer, validation: Mixer, count: int, pearl: Network) -> dict[str, np.ndarray]:
    network, rng = PairedPEARL(pearl), np.random.default_rng(0)
    return fit_judge(validation.videos, count, network) | {
        **fit_presence(train.videos, 4 * count),
        "mention": fit_mention(train, 2 * count, rng),
        "picture": fit_picture(train, count, rng),
        "lead": fit_confidence(train, count, network, rng),
    }


def fit_mention(mixer: Mixer, count: int, rng: np.random.Generator) -> np.ndarray:
    cases = (mixer.about_words(rng, watched=False) for _ in range(count))
    present = np.array([mention_features(case.evidence.said) for case in cases if case.evidence.said])
    absent = np.array([mention_features(mixer.never_said(rng)) for _ in range(count)])
    weights = logistic.fit(np.concatenate([present, absent]), np.arange(2 * count) < count)
    weights[0] -= np.quantile(present @ weights, 1 - PRESENT_FOUND)
    return weights


def fit_picture(mixer: Mixer, count: int, rng: np.random.Generator) -> np.ndarray:
    features, truths = [], []
    for turn in range(count):
        sample = mixer.videos.draw(rng) if turn % 8 else mixer.videos.sampler.edited(rng, 30)
        picture = mixer.about_picture(rng, sample, mixer.videos.watch(rng, sample), talking=True)
        other = mixer.about_words(rng, watched=True) if turn % 4 else mixer.about_both(rng)
        for case in (picture, other):
            if case.evidence.said and case.evidence.seen:
                features.append(picture_features(case.evidence.said, case.evidence.seen))
                truths.append(case is picture)
    return logistic.fit(np.array(features), np.array(truths))


def fit_confidence(mixer: Mixer, count: int, network: PairedPEARL, rng: np.random.Generator) -> np.ndarray:
    features, hits = [], []
    for turn in range(count):
        case = (
            mixer.about_words(rng, watched=rng.random() < 0.3)
            if turn % 5
            else mixer.about_both(rng, long=turn % 2 == 0)
        )
        candidates = search(network, case.evidence)
        features.append(candidate_features(case.evidence, candidates))
        hits += [iou((candidate.start, candidate.end), case.span) >= 0.5 for candidate in candidates]
    return logistic.fit(np.concatenate(features), np.array(hits))
