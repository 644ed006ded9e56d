"""Real films, re-encoded the ways that people have them, for the speed benchmark. Needs ffmpeg on PATH."""

import shlex
import subprocess
from dataclasses import dataclass, replace
from itertools import cycle, islice, product
from pathlib import Path

from extractors.files import replacing, scratch_folder

FILMS = {
    "busy": ["big_buck_bunny_0_30.webm", "tears_of_steel_battle.webm"],
    "static": ["intel_people.mp4"],
}
SENTENCES = {
    "busy": ["a purple bird on a branch", "a soldier fires a gun", "a stream in a meadow", "a giant robot"],
    "static": ["a man walks into the room", "a woman stands by the table", "two people", "an empty room"],
}
ENCODERS = {
    "h264": "-c:v libx264 -preset veryfast -crf 23 -sc_threshold 0",
    "hevc": "-c:v libx265 -preset superfast -crf 26 -tag:v hvc1 -x265-params scenecut=0:log-level=error",
}
FRAMINGS, CROP_STEP = 5, 0.04
"""A long video repeats its minute, cropped in turn in so many ways that the index recognizes no repeat."""


@dataclass(frozen=True)
class Footage:
    scene: str
    height: int
    codec: str
    keyframe_seconds: int
    minutes: int

    def __str__(self) -> str:
        return f"{self.minutes}min-{self.scene}-{self.height}p-{self.codec}-key{self.keyframe_seconds}"


CASES = [
    Footage(scene, height, codec, keyframe_seconds, minutes)
    for minutes, codec, height, scene, keyframe_seconds in product(
        (1, 10, 120), ENCODERS, (720, 1080), FILMS, (2, 10)
    )
]


def make_footage(case: Footage, films: Path, folder: Path) -> Path:
    """Each file is made once."""
    minute = replace(case, minutes=1)
    paths = [folder / f"{minute}{f'-crop{n}' if n else ''}.mp4" for n in range(min(case.minutes, FRAMINGS))]
    for framing, path in enumerate(paths):
        _make(path, _encoding(case, [films / name for name in FILMS[case.scene]], 1 - framing * CROP_STEP))
    with scratch_folder() as scratch:
        lines = (f"file {shlex.quote(str(path.absolute()))}\n" for path in islice(cycle(paths), case.minutes))
        (listing := scratch / "minutes.txt").write_text("".join(lines))
        return _make(folder / f"{case}.mp4", ["-f", "concat", "-safe", "0", "-i", str(listing), "-c", "copy"])


def _make(path: Path, options: list[str]) -> Path:
    if not path.exists():
        with replacing(path) as partial:
            subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *options, str(partial)], check=True)
    return path


def _encoding(case: Footage, films: list[Path], share: float) -> list[str]:
    inputs = [option for film in films for option in ("-t", str(60 / len(films)), "-i", str(film))]
    numbers = range(len(films))
    framed = f"crop=iw*{share}:ih*{share},scale={case.height * 16 // 9}:{case.height},setsar=1,fps=30"
    scaled = "".join(f"[{n}:v]{framed}[v{n}];" for n in numbers)
    joined = "".join(f"[v{n}]" for n in numbers) + f"concat=n={len(films)},format=yuv420p"
    keyframes = ["-g", str(30 * case.keyframe_seconds)]
    return [
        *inputs,
        "-filter_complex",
        scaled + joined,
        "-t",
        "60",
        *ENCODERS[case.codec].split(),
        *keyframes,
    ]
