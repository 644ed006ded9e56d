"""What a clip costs near the start and near the end of a long video, beside the ffmpeg command.

python -m benchmarks.speed.clips VIDEO
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

from benchmarks.speed.ways import SCRUBLESS
from extractors.files import scratch_folder
from extractors.media.probe import probe

SECONDS = 10
MARGIN_SECONDS = 115
"""Whole minutes lie between the two cuts, so a looped minute gives both the same frames."""
FFMPEG = "-c:v libx264 -preset veryfast -crf 19 -bf 0 -movflags faststart"


def cost(command: list[str]) -> str:
    before, began = os.times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    wall, after = time.perf_counter() - began, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{wall:.1f} s | {cpu:.1f} s"


def main(video: Path) -> None:
    duration = probe(video).duration
    print("| cut | wall | CPU |\n| --- | --- | --- |")
    with scratch_folder() as folder:
        for start in (5, 60 * (duration // 60) - MARGIN_SECONDS):
            for suffix in (".mp4", ".gif", ".edl"):
                clip = [
                    "clip",
                    str(video),
                    str(start),
                    str(start + SECONDS),
                    "-o",
                    f"{folder}/{start}{suffix}",
                ]
                print(f"| {suffix} from {start:g} s | {cost([*SCRUBLESS, *clip])} |", flush=True)
        cut = ["-ss", "5", "-t", str(SECONDS), "-i", str(video), *FFMPEG.split(), f"{folder}/ffmpeg.mp4"]
        print(f"| ffmpeg, .mp4 from 5 s | {cost(['ffmpeg', '-nostdin', '-v', 'error', *cut])} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="three minutes or longer")
    main(parser.parse_args().video)
