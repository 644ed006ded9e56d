"""Indexing a folder against the speed baseline, and indexing it again. Needs ffmpeg on PATH.

python -m benchmarks.library.speed FILMS
"""

import argparse
import os
import shutil
import time
from fnmatch import fnmatch
from pathlib import Path
from unittest import mock

from benchmarks.speed.baseline import Baseline
from benchmarks.speed.footage import CASES, make_footage
from benchmarks.speed.ways import fresh_cache
from extractors.cache import CLOCK_TICK_SECONDS, Cache
from extractors.files import scratch_folder
from extractors.runtime import worker
from grounding.finder import Finder
from grounding.library.library import Library

FOLDERS = ["1min-*-720p-*", "1min-*-1080p-*"]


def measure(videos: list[Path], finder: Finder, baseline: Baseline) -> list[str]:
    """With the models loaded, on both sides, and an empty cache."""
    with scratch_folder() as scratch:
        (scratch / "videos").mkdir()
        copies = [Path(shutil.copy(video, scratch / "videos")) for video in videos]
        time.sleep(CLOCK_TICK_SECONDS)
        with fresh_cache() as environment, mock.patch.dict(os.environ, environment):
            library, began = Library(scratch / "library", finder), time.perf_counter()
            indexed = library.index(scratch / "videos").indexed
            first = time.perf_counter() - began
            Cache().clear()
            # Whatever opens a video does so in a worker.
            with mock.patch.object(worker, "_call", wraps=worker._call) as calls:
                began = time.perf_counter()
                library.index(scratch / "videos")
                again = time.perf_counter() - began
        theirs = sum(map(baseline.seconds, copies))
    times = [f"{theirs:.1f} s", f"{first:.1f} s", f"{theirs / first:.2f}x", f"{again:.2f} s"]
    return [str(len(indexed)), *times, str(calls.call_count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path)
    parser.add_argument("--footage", type=Path, default=Path("runs/footage"), help="keeps the videos made")
    parser.add_argument("--folders", nargs="+", default=FOLDERS, help="patterns like %(default)s")
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="folders of any other videos")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    folders = {
        pattern: [
            make_footage(case, args.films, args.footage) for case in CASES if fnmatch(str(case), pattern)
        ]
        for pattern in args.folders
    } | {folder.parent.name: sorted(folder.iterdir())[:8] for folder in args.also}
    finder, baseline = Finder(device=args.device, speech=False), Baseline(args.device)
    finder.prepare()
    print(
        "| folder | videos | baseline | indexing | speed-up | again | videos opened again |\n"
        + "| --- " * 7
        + "|"
    )
    for name, videos in folders.items():
        print(f"| {name} | {' | '.join(measure(videos, finder, baseline))} |", flush=True)


if __name__ == "__main__":
    main()
