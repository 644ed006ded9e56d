"""Measuring sets for the words, and for words and pictures together. The same on every run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.accuracy.seen_sets import FPS, SETS, build, read_reels, write_pieces
from extractors.text.cue import Cue
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.labels import Label, by_video, read_labels

SPOKEN = ("tutorialvqa", "youcook2", "datatalks")
TOGETHER = (
    '{scene} while someone says "{line}"',
    "he says {line} while {scene}",
    '{scene}, and we hear "{line}"',
    "when {line} is said and {scene}",
)
"""The last two are in no training query."""


@dataclass(frozen=True)
class Trial:
    """One video as it is opened, and what is asked of it."""

    labels: list[Label]
    video: Path | None = None
    cues: list[Cue] | None = None


@cache
def spoken(data: Path, name: str) -> list[Trial]:
    folder = data / "spoken" / name
    corpus = Corpus(subtitles=folder / "subtitles")
    videos = by_video(read_labels(folder / "val.jsonl")[0])
    return [Trial(labels, cues=corpus.cues(vid)) for vid, labels in videos.items()]


def pictured(data: Path, name: str) -> list[Trial]:
    corpus = Corpus(videos=data / name / "videos")
    videos = by_video(read_labels(data / name / "val.jsonl")[0])
    return [Trial(labels, corpus.video(vid)) for vid, labels in videos.items()]


def chatter(data: Path, seconds: float, rng: np.random.Generator) -> list[Cue]:
    """That much talk from a random place in a random transcript."""
    trials = spoken(data, rng.choice(SPOKEN))
    cues = trials[rng.integers(len(trials))].cues or []
    start = rng.uniform(0, max(cues[-1].end - seconds, 0))
    moved = (Cue(cue.start - start, cue.end - start, cue.text) for cue in cues)
    return [cue for cue in moved if cue.start >= 0 and cue.end <= seconds] or chatter(data, seconds, rng)


def with_unrelated_talk(data: Path, name: str) -> list[Trial]:
    rng = np.random.default_rng(0)
    return [
        replace(one, cues=chatter(data, one.labels[0].duration or 0, rng)) for one in pictured(data, name)
    ]


def with_unrelated_picture(data: Path, work: Path) -> Iterator[Trial]:
    """Each tutorial's subtitles over clips from the reels, cut to the same length."""
    clips = [piece for reel in read_reels(data / "reels") for piece in reel]
    rng = np.random.default_rng(0)
    for trial in spoken(data, "tutorialvqa"):
        pieces, missing = [], round(FPS * (trial.labels[0].duration or 0))
        for index in rng.permutation(len(clips)):
            if missing > 0:
                pieces.append(replace(clips[index], frames=clips[index].frames[:missing]))
                missing -= len(clips[index].frames)
        path = work / "tutorials" / f"{trial.labels[0].vid}.mp4"
        if not path.exists():
            write_pieces(path, pieces)
        yield replace(trial, video=path)


def together(data: Path, work: Path) -> Iterator[Trial]:
    """A scene comes twice, and so does a line among other talk: once in that scene, and once in another."""
    folder, rng = build("order", data / "reels", work), np.random.default_rng(1)
    for number, cut in enumerate(SETS["order"](read_reels(data / "reels"), np.random.default_rng(0))):
        times = np.cumsum([0, *(len(piece.frames) for piece in cut.pieces)]) / FPS
        twice = [place for place, piece in enumerate(cut.pieces) if cut.pieces.count(piece) == 2]
        for turn, form in enumerate(TOGETHER):
            lines = [cue.text for cue in chatter(data, 600, rng) if 5 <= len(cue.text.split()) <= 14]
            line, right = (
                str(rng.choice(lines or ["that is exactly what I meant"])),
                twice[(turn + number) % 2],
            )
            cues = []
            for place in (right, rng.choice(np.setdiff1d(range(len(cut.pieces)), twice))):
                start = rng.uniform(times[place], times[place + 1] - 4)
                cues.append(Cue(start, start + 4, line))
            others = chatter(data, times[-1], rng)
            cues += [
                one for one in others if all(one.end <= cue.start or cue.end <= one.start for cue in cues)
            ]
            query = form.format(scene=cut.pieces[right].query, line=line)
            label = Label(
                f"{number}-{turn}", query, str(number), times[-1], ((times[right], times[right + 1]),)
            )
            yield Trial(
                [label], folder / "videos" / f"{number:02}.mp4", sorted(cues, key=lambda cue: cue.start)
            )


def quoted(data: Path, words: int | None = None) -> Iterator[Trial]:
    """Two podcasts in a row, and lines that are said once in them: whole, or their middle words."""
    rng, trials = np.random.default_rng(0), spoken(data, "datatalks")
    for first, second in zip(trials[::2], trials[1::2], strict=False):
        shift, vid = first.labels[0].duration or 0, first.labels[0].vid
        cues = (first.cues or []) + [Cue(c.start + shift, c.end + shift, c.text) for c in second.cues or []]
        everything, labels = " ".join(cue.text for cue in cues), list[Label]()
        for index in rng.permutation(len(cues)):
            cue, said = cues[index], cues[index].text.split()
            query = " ".join(said[(len(said) - words) // 2 :][:words] if words else said)
            if len(labels) < 10 and len(said) >= 6 and everything.count(query) == 1:
                labels.append(Label(f"{vid}-{index}", query, vid, cues[-1].end, ((cue.start, cue.end),)))
        yield Trial(labels, cues=cues)


def never_said(data: Path) -> Iterator[Trial]:
    """The tutorials, asked about cooking, data careers and what the reels show."""
    rng = np.random.default_rng(0)
    sources = [spoken(data, "youcook2"), spoken(data, "datatalks"), pictured(data, "reels")]
    pools = [[label.query for trial in trials for label in trial.labels] for trials in sources]
    for trial in spoken(data, "tutorialvqa"):
        first, queries = (
            trial.labels[0],
            np.concatenate([rng.choice(pool, 8, replace=False) for pool in pools]),
        )
        labels = [replace(first, qid=f"{first.vid}-{n}", query=str(query)) for n, query in enumerate(queries)]
        yield replace(trial, labels=labels)
