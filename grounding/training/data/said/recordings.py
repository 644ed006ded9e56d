"""Transcripts with known moments to train on: the labelled ones, and lines asked for by quoting them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from extractors.encoders.sentences import WIDTH, Sentences
from extractors.text.cue import Cue
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.labels import by_video
from grounding.training.data.labelled import answered_labels

QUOTES_PER_ROOT_CUE = 0.9
QUOTINGS = (
    '"{}"',
    "he says {}",
    'she says "{}"',
    "someone says {}",
    "where they say {}",
    'the line "{}"',
    "the part where he mentions {}",
)
ASKINGS = (
    "where she explains {}",
    "where he talks about {}",
    "the part about {}",
    "they discuss {}",
    "when does she get to {}?",
    "where they talk about {}",
    "when he mentions {}",
)
SIGNPOST_RIDGE = 50.0


@dataclass(frozen=True)
class LabelledQuery:
    query: str
    embedding: np.ndarray
    span: tuple[float, float]
    quotes: bool = False


@dataclass(frozen=True)
class Recording:
    style: int
    """Which data set it is from."""
    duration: float
    cues: list[Cue]
    embeddings: np.ndarray
    asks: list[LabelledQuery]

    def moved(self, seconds: float) -> "Recording":
        return replace(
            self,
            duration=self.duration + seconds,
            cues=[Cue(cue.start + seconds, cue.end + seconds, cue.text) for cue in self.cues],
            asks=[replace(ask, span=(ask.span[0] + seconds, ask.span[1] + seconds)) for ask in self.asks],
        )

    def excerpt(self, start: float, end: float) -> "Recording":
        kept = [index for index, cue in enumerate(self.cues) if start <= cue.start and cue.end <= end]
        asks = [ask for ask in self.asks if start <= ask.span[0] and ask.span[1] <= end]
        cues = [self.cues[index] for index in kept]
        return Recording(self.style, end, cues, self.embeddings[kept], asks).moved(-start)


def join(recordings: Sequence[Recording]) -> Recording:
    starts = np.cumsum([0] + [recording.duration for recording in recordings[:-1]]).tolist()
    parts = [recording.moved(start) for recording, start in zip(recordings, starts, strict=True)]
    return Recording(
        parts[0].style,
        parts[-1].duration,
        [cue for part in parts for cue in part.cues],
        np.concatenate([part.embeddings for part in parts]),
        [ask for part in parts for ask in part.asks],
    )


def load_recordings(folder: Path, style: int, sentences: Sentences) -> list[Recording]:
    """From `train.jsonl` and `subtitles/`."""
    corpus, recordings = Corpus(subtitles=folder / "subtitles"), []
    videos = by_video(answered_labels(folder / "train.jsonl"))
    corpus.check(videos)
    for vid, labels in videos.items():
        if not (cues := corpus.cues(vid)):
            continue
        rng = np.random.default_rng(zlib.crc32(vid.encode()))
        asked = [(label.query, label.windows[0], False) for label in labels]
        for query, span, _ in asked.copy():
            if not query.endswith("?") and rng.random() < 0.25:
                asked.append((rng.choice(ASKINGS).format(query[0].lower() + query[1:]), span, False))
        asked += [(query, span, True) for query, span in invent_quotes(cues, rng)]
        embeddings = sentences.embed_lines([query for query, _, _ in asked])
        asks = [
            LabelledQuery(query, row, span, quotes)
            for (query, span, quotes), row in zip(asked, embeddings, strict=True)
        ]
        lines = sentences.embed_lines([cue.text for cue in cues])
        recordings.append(Recording(style, labels[0].duration or cues[-1].end, cues, lines, asks))
    return recordings


def invent_quotes(cues: Sequence[Cue], rng: np.random.Generator) -> list[tuple[str, tuple[float, float]]]:
    """Lines as people remember them: whole, run on into the next, in part, or with words missing."""
    everything, quotes = " ".join(cue.text for cue in cues), []
    for first in rng.permutation(len(cues))[: round(QUOTES_PER_ROOT_CUE * len(cues) ** 0.5)]:
        form = rng.choice(["whole", "run on", "part", "gist"], p=[0.35, 0.12, 0.35, 0.18])
        quoted = cues[first : first + (int(rng.integers(2, 4)) if form == "run on" else 1)]
        words = " ".join(cue.text for cue in quoted).split()
        if not 4 <= len(words) <= 45:
            continue
        if form == "part":
            length = rng.integers(2, min(len(words), 9))
            words = words[rng.integers(len(words) - length + 1) :][:length]
        if everything.count(" ".join(words)) > 1 or len("".join(words)) < 8:
            continue
        if form == "gist":
            words = [word for word in words if rng.random() < (0.85 if len(word) > 4 else 0.45)] or words
        text = " ".join(words)
        if rng.random() < 0.5:
            text = text.lower().replace(",", "").rstrip(".?!")
        if rng.random() < 0.35:
            text = rng.choice(QUOTINGS).format(text)
        quotes.append((text, (quoted[0].start, quoted[-1].end)))
    return quotes


def fit_signposts(recordings: Sequence[Recording], styles: int) -> np.ndarray:
    """(3, styles, 384) for `Transcript`: ridge regressions for a line opening, closing or being in a span."""
    squares, products = np.zeros((styles, WIDTH, WIDTH)), np.zeros((styles, WIDTH, 3))
    for recording in recordings:
        starts, ends = np.array([(cue.start, cue.end) for cue in recording.cues]).T
        roles = np.zeros((len(starts), 3))
        for start, end in {ask.span for ask in recording.asks if not ask.quotes}:
            roles[abs(starts - start).argmin(), 0] = roles[abs(ends - end).argmin(), 1] = 1
            roles[(ends > start + 0.5) & (starts < end - 0.5), 2] = 1
        lines = recording.embeddings - recording.embeddings.mean(axis=0)
        squares[recording.style] += lines.T @ lines
        products[recording.style] += lines.T @ roles
    directions = np.linalg.solve(squares + SIGNPOST_RIDGE * np.eye(WIDTH), products).transpose(2, 0, 1)
    covariance = squares.sum(axis=0) / sum(len(recording.cues) for recording in recordings)
    spreads = np.sqrt((directions @ covariance * directions).sum(axis=-1, keepdims=True))
    return (directions / (spreads + 1e-9)).astype(np.float32)
