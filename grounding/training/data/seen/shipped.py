"""What the `open` GMU trains on: evidence from videos built out of captioned clips."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extractors.encoders.default import picture_encoder
from extractors.encoders.picture import PictureEncoder
from grounding.search.seen.windows import CELLS
from grounding.settings import read_settings
from grounding.training.data.request import DataRequest, TrainingData
from grounding.training.data.seen.clips import embed_cached, load_clips
from grounding.training.data.seen.fitting import fit_judge, fit_presence
from grounding.training.data.seen.samples import Sampler
from grounding.training.data.seen.videos import ClipVideos
from grounding.vocabulary import Vocabulary

BANK = Path(__file__).with_name("bank.txt")
VOCABULARY_SIZE = 1000


@dataclass(frozen=True, kw_only=True)
class ClipSettings:
    clips: Path
    examples: int = 8000
    """In each epoch, all new."""
    soft: float = 0.5
    """The share of the videos that have no cuts."""
    judged: int = 2500
    """Videos to fit `confidence` and `found` on."""


def training_data(request: DataRequest) -> TrainingData:
    settings = read_settings(ClipSettings, request.settings, "data")
    encoder, cells = picture_encoder(request.device, request.progress), request.grid or CELLS
    train_clips, validation_clips = load_clips(settings.clips, encoder, request.progress)
    captions = (map(str, encoder.token_ids(caption)) for clip in train_clips for caption in clip.captions)
    vocabulary = (
        Vocabulary(request.base.vocabulary) if request.base else Vocabulary.count(captions, VOCABULARY_SIZE)
    )
    bank = embed_bank(encoder)
    train, validation = (
        ClipVideos(Sampler(clips), encoder, vocabulary, bank.astype(np.float32), settings.soft)
        for clips in (train_clips, validation_clips)
    )
    return TrainingData(
        train=lambda epoch: train.examples([request.seed, epoch + 1], settings.examples, cells),
        validation=validation.examples([0], min(settings.examples, 1000), cells),
        pipeline={"kind": "open", "pictures": encoder.identity},
        vocabulary=vocabulary.words,
        arrays={"bank": bank},
        finish=lambda network: (
            fit_judge(validation, settings.judged, network) | fit_presence(train, 2 * settings.judged)
        ),
    )


def embed_bank(encoder: PictureEncoder) -> np.ndarray:
    return embed_cached(encoder, BANK.read_text(encoding="utf-8").splitlines()).astype(np.float16)
