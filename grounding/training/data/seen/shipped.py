"""What the shipped GMU trains on: labelled videos, and others put together from captioned clips."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from extractors.encoders.picture import PictureEncoder
from grounding.checkpoint import Checkpoint
from grounding.encoders import Encoders
from grounding.models.network import Network
from grounding.search.seen.footage import Bank
from grounding.search.seen.grounder import PictureGrounder
from grounding.search.seen.inputs import CELLS, SeenInputs
from grounding.search.seen.query import EncodedQuery
from grounding.settings import read_settings
from grounding.training.data.request import DataRequest, TrainingData
from grounding.training.data.seen.checking import fit_second_look
from grounding.training.data.seen.samples import Sampler
from grounding.training.data.seen.sources import (
    WHOLE,
    Event,
    Sample,
    embed_cached,
    fold_of,
    load_clips,
    load_labelled,
)
from grounding.training.data.seen.videos import TrainingVideos
from grounding.vocabulary import Vocabulary

BANK = Path(__file__).with_name("bank.txt")
SPREAD_DIRECTIONS = 48
MIX = {
    "scenes": 0.17,
    "long": 0.02,
    "montage": 0.07,
    "stills": 0.05,
    "one_view": 0.14,
    "clips": 0.11,
    "shots": 0.22,
    "watch": 0.13,
    "everyday": 0.09,
}


@dataclass(frozen=True, kw_only=True)
class PictureSettings:
    clips: Path
    most_clips: int = 220
    """Embedding them is most of a run's time. Those that we have labelled come first."""
    labelled: tuple[Path, ...] = ()
    """Folders with val.jsonl and videos/."""
    mix: dict[str, float] = field(default_factory=MIX.copy)
    """How often each kind of video is drawn. A labelled set goes by its folder's name."""
    fold: int | None = None
    folds: int = 3
    """For cross-validation: the labelled videos of that fold are left out."""
    examples: int = 8000
    """In each epoch, all new."""
    checked: float = 0.18
    """The share of their queries to fit the second look on. With 0, the checkpoint takes none."""


def training_videos(
    settings: PictureSettings, request: DataRequest, encoder: PictureEncoder
) -> tuple[TrainingVideos, TrainingVideos, dict[str, np.ndarray]]:
    """For training and for validation, and the bank's arrays."""
    kept, held_out = load_clips(settings.clips, settings.most_clips, encoder, request.progress)
    held_out = held_out or kept
    train, validation = ({"clips": [clip for clip in clips if clip.events]} for clips in (kept, held_out))
    for folder in settings.labelled:
        videos = load_labelled(folder, encoder, request.progress)
        for video in videos:
            is_left_out = (
                fold_of(video.origin, [one.origin for one in videos], settings.folds) == settings.fold
            )
            (validation if is_left_out else train).setdefault(folder.name, []).append(video)
    arrays = bank_arrays(encoder, kept)
    bank, vocabulary = Bank(arrays), Vocabulary([""])
    tokens = lru_cache(None)(lambda text: EncodedQuery.sentence(text, bank.average, encoder, vocabulary))

    def encode(event: Event) -> EncodedQuery:
        if event.is_picture:
            return EncodedQuery.picture(event.embedding, encoder, vocabulary)
        return EncodedQuery(event.embedding, tokens(event.text).tokens, tokens(event.text).words)

    return (
        TrainingVideos(Sampler(kept), train, settings.mix, bank, encode),
        TrainingVideos(Sampler(held_out), validation, settings.mix, bank, encode),
        arrays,
    )


def training_data(request: DataRequest) -> TrainingData:
    settings = read_settings(PictureSettings, request.settings, "data")
    encoders = Encoders(request.device, request.progress)
    train, validation, arrays = training_videos(settings, request, encoders.pictures)
    inputs = SeenInputs(channel_names(train), request.grid or CELLS)
    pipeline = {"kind": "open", "pictures": encoders.pictures.identity, "channels": inputs.channels}

    def finish(network: Network) -> dict[str, np.ndarray]:
        grounder = PictureGrounder(Checkpoint(network, pipeline, [""], arrays), encoders)
        videos = [video for folder in settings.labelled for video in train.labelled.get(folder.name, [])]
        return fit_second_look(grounder, videos, settings.checked, request.progress)

    return TrainingData(
        train=lambda epoch: train.examples(inputs, [request.seed, epoch + 1], settings.examples),
        validation=validation.examples(inputs, [0], min(settings.examples, 600)),
        pipeline=pipeline,
        vocabulary=[""],
        arrays=arrays,
        finish=finish,
    )


def channel_names(videos: TrainingVideos) -> list[str]:
    seen, _ = next(videos.evidence(np.random.default_rng(0)))
    return list(seen.channels(seen.pictures.borders))


def bank_arrays(encoder: PictureEncoder, clips: Sequence[Sample]) -> dict[str, np.ndarray]:
    pictures = np.concatenate([clip.embeddings[:, WHOLE] for clip in clips])
    variances, directions = np.linalg.eigh(np.cov(pictures.T))
    return {
        "bank": embed_cached(encoder, BANK.read_text(encoding="utf-8").splitlines()).astype(np.float16),
        "average": pictures.mean(axis=0),
        "spread": (directions * np.sqrt(variances.clip(0))).T[-SPREAD_DIRECTIONS:].astype(np.float16),
    }
