"""The training clips: short captioned videos, embedded once and kept in memory."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extractors.cache import Cache, digest
from extractors.encoders.picture import PictureEncoder
from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.pictures.close_ups import Regions
from extractors.pictures.index import PictureIndex
from extractors.progress import Progress, silent

CAPTIONS_PER_CLIP = 8
HELD_OUT_PERCENT = 20


@dataclass(frozen=True)
class CaptionedClip:
    source: str
    """The video that it was cut from."""
    category: str
    embeddings: np.ndarray
    """(seconds, width)"""
    captions: list[str]
    caption_embeddings: np.ndarray
    """(captions, width)"""
    regions: Regions | None = None
    """Of each second, where the clip is all one scene."""


def load_clips(
    folder: Path, encoder: PictureEncoder, progress: Progress = silent
) -> tuple[list[CaptionedClip], list[CaptionedClip]]:
    """Training and validation clips, which share no source, from `captions.jsonl` and `videos/`."""
    try:
        rows = [json.loads(line) for line in (folder / "captions.jsonl").read_bytes().splitlines()]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read captions.jsonl in {folder} ({error}); see docs/model-card.md."
        ) from None
    train: list[CaptionedClip] = []
    validation: list[CaptionedClip] = []
    for done, row in enumerate(rows):
        progress("Embedding the clips", done / len(rows))
        captions = list(dict.fromkeys(row["captions"]))
        captions = sorted(captions, key=lambda caption: zlib.crc32(caption.encode()))[:CAPTIONS_PER_CLIP]
        index = PictureIndex(probe(folder / "videos" / f"{row['vid']}.mp4"), encoder)
        pictures = index.look(range(index.steps))
        regions = index.look_closer() if len(index.first_look) == index.steps else None
        index.close()
        caption_embeddings = embed_cached(encoder, captions)
        clip = CaptionedClip(
            row["source"], row["category"], pictures.embeddings, captions, caption_embeddings, regions
        )
        held_out = zlib.crc32(clip.source.encode()) % 100 < HELD_OUT_PERCENT
        (validation if held_out else train).append(clip)
    progress("Embedding the clips", 1.0)
    return train, validation


def embed_cached(encoder: PictureEncoder, texts: list[str]) -> np.ndarray:
    key = (digest(texts), encoder.settings, "texts")
    if (stored := Cache().load(*key)) is None:
        stored = {"embeddings": encoder.embed_texts(texts)}
        Cache().save(*key, stored)
    return stored["embeddings"]
