"""Measuring sets cut from the reels' clips, as real video files with labels. The same on every run."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from extractors.files import replacing
from grounding.evaluation.labels import by_video, read_labels

FPS = 3
"""The reels' own rate."""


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


@dataclass(frozen=True)
class BuiltSet:
    cuts: Callable[[Reels, np.random.Generator], Iterator[Cut]]
    hd: bool = False
    """720p at 30 fps, with a keyframe every 10 s whatever the cuts."""


SETS = {
    "planted": BuiltSet(planted),
    "order": BuiltSet(ordered),
    "thrice": BuiltSet(thrice),
    "joined": BuiltSet(joined),
    "reels-720p": BuiltSet(whole, hd=True),
    "planted-720p": BuiltSet(planted, hd=True),
}


def build(name: str, reels_folder: Path, work: Path) -> Path:
    """Returns a folder with `val.jsonl` and `videos/`, and makes it if it is not there."""
    folder, recipe = work / name, SETS[name]
    if (folder / "val.jsonl").exists():
        return folder
    rows: list[dict] = []
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    for number, cut in enumerate(recipe.cuts(read_reels(reels_folder), np.random.default_rng(0))):
        if not (path := folder / "videos" / f"{number:02}.mp4").exists():
            write_video(path, cut.pieces, recipe.hd)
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


def write_video(path: Path, pieces: Sequence[Piece], hd: bool) -> None:
    rate, first = 30 if hd else FPS, decode(pieces[0].path)[0]
    options = {"preset": "ultrafast", "crf": "23" if hd else "18", "g": str(10 * rate), "sc_threshold": "0"}
    with replacing(path) as partial, av.open(str(partial), "w", format="mp4") as output:
        stream = output.add_stream("libx264", rate, options=options)
        stream.width, stream.height = (1280, 720) if hd else (first.width, first.height)
        shown = 0
        for piece in pieces:
            for index in piece.frames:
                frame = decode(piece.path)[index].reformat(stream.width, stream.height)
                frame.pict_type, frame.time_base = av.video.frame.PictureType.NONE, Fraction(1, rate)
                for frame.pts in range(shown, shown := shown + rate // FPS):
                    output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
