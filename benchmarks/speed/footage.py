"""Real films, re-encoded the ways that people have them, for the speed benchmark. Needs ffmpeg on PATH."""

import subprocess
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from extractors.files import replacing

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
    """Encodes one minute, once; longer videos repeat it. Scrubless gains nothing from the repeats."""
    path = folder / f"{case}.mp4"
    if path.exists():
        return path
    if case.minutes > 1:
        minute = make_footage(replace(case, minutes=1), films, folder)
        options = ["-stream_loop", str(case.minutes - 1), "-i", str(minute), "-c", "copy"]
    else:
        options = _encoding(case, [films / name for name in FILMS[case.scene]])
    with replacing(path) as partial:
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *options, str(partial)], check=True)
    return path


def _encoding(case: Footage, films: list[Path]) -> list[str]:
    inputs = [option for film in films for option in ("-t", str(60 / len(films)), "-i", str(film))]
    numbers = range(len(films))
    scaled = "".join(
        f"[{n}:v]scale={case.height * 16 // 9}:{case.height},setsar=1,fps=30[v{n}];" for n in numbers
    )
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
