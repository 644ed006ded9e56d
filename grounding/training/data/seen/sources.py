"""The real videos that training cuts its own from, embedded once and kept in memory."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from extractors.cache import Cache, digest
from extractors.encoders.picture import PictureEncoder
from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from extractors.progress import Progress, silent
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.labels import Label, by_video, read_labels
from grounding.spans import joined

LABELS = Path(__file__).with_name("labels")
"""Model-labelled queries for the public sets' videos, in a file for each set."""
CAPTIONS_PER_CLIP = 8
HELD_OUT_PERCENT = 8
WHOLE, ROUGH = 0, 1


@dataclass(frozen=True)
class Event:
    text: str
    embedding: np.ndarray
    windows: np.ndarray
    """(K, 2) every time that it happens: none, if it is absent."""
    is_picture: bool = False


@dataclass(frozen=True)
class Sample:
    """A video as its pictures, real or put together."""

    borders: np.ndarray
    cuts: np.ndarray
    embeddings: np.ndarray
    """(N, 2, width): WHOLE and ROUGH."""
    events: list[Event] = field(default_factory=list)
    captions: list[Event] = field(default_factory=list)
    """Of a clip: what it shows as a whole."""
    origin: str = ""
    """The video that it was cut from."""
    path: Path | None = None

    @property
    def shots(self) -> list[range]:
        firsts = [0, *(np.flatnonzero(self.cuts[1:]) + 1).tolist(), len(self.cuts)]
        return list(map(range, firsts, firsts[1:]))


def load_clips(
    folder: Path, most: int, encoder: PictureEncoder, progress: Progress = silent
) -> tuple[list[Sample], list[Sample]]:
    """Training and validation clips, which share no source, from `captions.jsonl` and `videos/`."""
    try:
        rows = [json.loads(line) for line in (folder / "captions.jsonl").read_bytes().splitlines()]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read captions.jsonl in {folder} ({error}); see docs/model-card.md."
        ) from None
    labels = by_video(read_labels(LABELS / "clips.jsonl")[0])
    rows = sorted(rows, key=lambda row: row["vid"] not in labels)[:most]
    parts: tuple[list[Sample], list[Sample]] = [], []
    for done, row in enumerate(rows):
        progress("Embedding the clips", done / len(rows))
        captions = sorted(set(row["captions"]), key=lambda caption: zlib.crc32(caption.encode()))
        path, own = folder / "videos" / f"{row['vid']}.mp4", labels.get(row["vid"], [])
        clip = read_sample(path, own, encoder, captions[:CAPTIONS_PER_CLIP], row["source"])
        parts[zlib.crc32(clip.origin.encode()) % 100 < HELD_OUT_PERCENT].append(clip)
    progress("Embedding the clips", 1.0)
    return parts


def load_labelled(folder: Path, encoder: PictureEncoder, progress: Progress = silent) -> list[Sample]:
    """In order of name, from `val.jsonl` and `videos/`, with our own labels for a set of that name."""
    files = [folder / "val.jsonl", *LABELS.glob(f"{folder.name}.jsonl")]
    videos = by_video(label for file in files for label in read_labels(file)[0])
    corpus, samples = Corpus(videos=folder / "videos"), list[Sample]()
    for vid in sorted(videos):
        progress(f"Embedding {folder.name}", len(samples) / len(videos))
        samples.append(read_sample(corpus.video(vid) or folder / vid, videos[vid], encoder, origin=vid))
    progress(f"Embedding {folder.name}", 1.0)
    return samples


def fold_of(vid: str, vids: Sequence[str], folds: int) -> int:
    """For cross-validation: a set's videos are dealt out in order of name."""
    return sorted(set(vids)).index(vid) % folds


def read_sample(
    path: Path,
    labels: Sequence[Label],
    encoder: PictureEncoder,
    captions: Sequence[str] = (),
    origin: str = "",
) -> Sample:
    index = PictureIndex(probe(path), encoder, whole=False)
    rough = index.look()
    embeddings = np.stack([index.look_closely(np.arange(len(rough.times))), rough.embeddings], axis=1)
    index.close()

    def events(texts: list[str], windows: Sequence[Sequence[tuple[float, float]]]) -> list[Event]:
        return list(map(Event, texts, embed_cached(encoder, texts), map(joined, windows)))

    return Sample(
        rough.borders,
        rough.cuts,
        embeddings,
        events([label.query for label in labels], [label.windows for label in labels]),
        events(list(captions), [[(0, rough.duration)]] * len(captions)),
        origin,
        path,
    )


def embed_cached(encoder: PictureEncoder, texts: list[str]) -> np.ndarray:
    key = (digest(texts), encoder.settings, "texts")
    if (stored := Cache().load(*key)) is None:
        stored = {"embeddings": encoder.embed_texts(texts)}
        Cache().save(*key, stored)
    return stored["embeddings"]
