"""Measuring sets that are made from others, as real video files with labels. The same on every run."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from extractors.files import replacing
from grounding.evaluation.labels import by_video, read_labels

FPS = 3
REEL_SIZE = (298, 224)
"""The reels' own rate and size."""
KEYFRAME_SECONDS = 10


@dataclass(frozen=True)
class Piece:
    path: Path
    frames: range
    query: str


@dataclass(frozen=True)
class Cut:
    """One video, and for each of its queries the places in `pieces` that are right."""

    pieces: Sequence[Piece]
    queries: Sequence[tuple[str, Sequence[int]]]


Reels = list[list[Piece]]


def whole(reels: Reels, rng: np.random.Generator) -> Iterator[Cut]:
    for reel in reels:
        yield Cut(reel, [(piece.query, [place]) for place, piece in enumerate(reel)])


def joined(reels: Reels, rng: np.random.Generator) -> Iterator[Cut]:
    yield from whole([[piece for reel in reels for piece in reel]], rng)


def planted(reels: Reels, rng: np.random.Generator) -> Iterator[Cut]:
    """3 to 5 s of every clip, 18 to a video, in 10 minutes of other clips."""
    clips = [piece for reel in reels for piece in reel]
    for chosen in rng.permutation(len(clips)).reshape(-1, 18):
        short = []
        for index in chosen:
            frames, length = clips[index].frames, rng.integers(3 * FPS, 5 * FPS + 1)
            short.append(
                replace(clips[index], frames=frames[rng.integers(len(frames) - length + 1) :][:length])
            )
        pieces = list(short)
        for index in rng.permutation(np.setdiff1d(np.arange(len(clips)), chosen)):
            if sum(len(piece.frames) for piece in pieces) < 600 * FPS:
                pieces.append(clips[index])
        pieces = [pieces[index] for index in rng.permutation(len(pieces))]
        yield Cut(pieces, [(piece.query, [pieces.index(piece)]) for piece in short])


def ordered(reels: Reels, rng: np.random.Generator) -> Iterator[Cut]:
    """A comes twice: once between B and C, and once between D and E. Each query names one neighbour."""
    for reel in reels:
        a, b, c, d, e, f = (reel[index] for index in rng.permutation(6))
        forms = ["{}, then {}", "{} before {}"]
        rng.shuffle(forms)
        queries = [
            (f"{a.query} after {b.query}", [1]),
            (forms[0].format(a.query, c.query), [1]),
            (f"{a.query} after {d.query}", [5]),
            (forms[1].format(a.query, e.query), [5]),
        ]
        yield Cut([b, a, c, f, d, a, e], queries)


def thrice(reels: Reels, rng: np.random.Generator) -> Iterator[Cut]:
    """Two clips come three times each, never twice running, among the reel's other four."""
    for reel in reels:
        a, b, *rest = (reel[index] for index in rng.permutation(6))
        pieces = [a, a, a, b, b, b, *rest]
        while any(pieces[place] is pieces[place + 1] for place in range(len(pieces) - 1)):
            pieces = [pieces[index] for index in rng.permutation(len(pieces))]
        yield Cut(pieces, [(x.query, [i for i, piece in enumerate(pieces) if piece is x]) for x in (a, b)])


SETS = {"planted": planted, "joined": joined, "order": ordered, "thrice": thrice}


def build(name: str, reels_folder: Path, work: Path) -> Path:
    """Returns a folder with `val.jsonl` and `videos/`, and makes it if it is not there."""
    folder = work / name
    if (folder / "val.jsonl").exists():
        return folder
    rows: list[dict] = []
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    for number, cut in enumerate(SETS[name](read_reels(reels_folder), np.random.default_rng(0))):
        if not (path := folder / "videos" / f"{number:02}.mp4").exists():
            write_pieces(path, cut.pieces)
        times = np.cumsum([0, *(len(piece.frames) for piece in cut.pieces)]) / FPS
        for query, places in cut.queries:
            windows = [[times[place], times[place + 1]] for place in places]
            rows.append(
                {
                    "qid": len(rows),
                    "query": query,
                    "vid": f"{number:02}",
                    "duration": times[-1],
                    "relevant_windows": windows,
                }
            )
    (folder / "val.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def read_reels(folder: Path) -> Reels:
    return [
        [
            Piece(
                folder / "videos" / f"{vid}.mp4",
                range(*(round(FPS * time) for time in label.windows[0])),
                label.query,
            )
            for label in labels
        ]
        for vid, labels in by_video(read_labels(folder / "val.jsonl")[0]).items()
    ]


@lru_cache(maxsize=40)
def decode(path: Path) -> list[av.VideoFrame]:
    with av.open(str(path)) as container:
        return list(container.decode(video=0))


def write_pieces(path: Path, pieces: Sequence[Piece]) -> None:
    frames = (decode(piece.path)[index] for piece in pieces for index in piece.frames)
    write_video(path, frames, Fraction(FPS), REEL_SIZE, crf=18)


def in_full_hd(original: Path, folder: Path) -> Path:
    """A copy of a set at 1920 x 1080. The picture encoder squashes any shape, so the bars are not needed."""
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    for path in sorted((original / "videos").iterdir()):
        if not (copy := folder / "videos" / f"{path.stem}.mp4").exists():
            with av.open(str(path)) as container:
                rate = Fraction(1) * (container.streams.video[0].guessed_rate or 25)
                write_video(copy, at_rate(container.decode(video=0), rate), rate, (1920, 1080), crf=23)
    shutil.copyfile(original / "val.jsonl", folder / "val.jsonl")
    return folder


def at_rate(frames: Iterable[av.VideoFrame], rate: Fraction) -> Iterator[av.VideoFrame]:
    """Repeats or drops frames, so that each keeps its time."""
    shown, start = 0, None
    for frame in frames:
        seconds = frame.time or 0.0
        start = seconds if start is None else start
        due = round((seconds - start) * rate) + 1
        yield from [frame] * (due - shown)
        shown = max(due, shown)


def write_video(
    path: Path, frames: Iterable[av.VideoFrame], rate: Fraction, size: tuple[int, int], crf: int
) -> None:
    """Keyframes come by the clock, whatever the cuts."""
    keyframes = {"g": str(round(KEYFRAME_SECONDS * rate)), "sc_threshold": "0"}
    with replacing(path) as partial, av.open(str(partial), "w", format="mp4") as output:
        stream = output.add_stream(
            "libx264", rate, options={"preset": "ultrafast", "crf": str(crf)} | keyframes
        )
        stream.codec_context.width, stream.codec_context.height = size
        for number, given in enumerate(frames):
            frame = given.reformat(*size, "yuv420p")
            frame.pts, frame.time_base, frame.pict_type = number, 1 / rate, av.video.frame.PictureType.NONE
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
