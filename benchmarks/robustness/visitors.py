"""Several visitors at once on a public server, each with videos of their own, and one long upload.

python -m benchmarks.robustness.visitors [--visitors 8] [--minutes 10]

A visitor opens the page, uploads a new video with subtitles, asks for each of its scenes with a pause
after each, plays it, leaves, and comes back with another. An answer is for the right video if it has that
video's length, which no other has, and the visitor's query; the subtitles and the bytes played match too.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import av
import numpy as np
import psutil

from benchmarks.accuracy.regions import SENTENCES, photograph
from benchmarks.robustness.visitors_client import RefusedError, Visitor
from extractors.cache import Cache
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt

SCENES = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "rocket")
SCENES_A_VIDEO, SCENE_SECONDS, FPS = 4, 6, 10
SIZE, LONG_SIZE = (256, 192), (640, 360)
PAUSE_SECONDS = (2, 8)
LONG_STARTS_AT = 0.3
"""As a share of the run."""


@dataclass
class Log:
    searches: list[tuple[float, float, bool]] = field(default_factory=list)
    """When each was asked, how long its final answer took, and whether it was its video's first."""
    videos: int = 0
    misplaced: int = 0
    """Answers whose best moment is centred outside the scene that was asked for."""
    mixed_up: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def write_video(path: Path, pictures: Iterable[np.ndarray], size: tuple[int, int], fps: int) -> Path:
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", fps, options={"preset": "ultrafast", "g": str(5 * fps)})
        stream.codec_context.width, stream.codec_context.height = size
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode(None))
    return path


def write_long_video(path: Path, minutes: float) -> Path:
    """Noise, so that it is large, in a new colour each second, so that every frame gets a picture."""
    random = np.random.default_rng(0)
    noise = random.integers(0, 64, (7, *LONG_SIZE[::-1], 3), np.uint8)
    colours = random.integers(0, 192, (round(minutes * 60), 3), np.uint8)
    return write_video(path, (noise[n % 7] + colour for n, colour in enumerate(colours)), LONG_SIZE, 1)


def visit(url: str, serial: int, folder: Path, log: Log, pause_seconds: tuple[float, float]) -> None:
    random = np.random.default_rng(serial)
    scenes = random.permutation(SCENES)[:SCENES_A_VIDEO].tolist()
    stills = [np.asarray(photograph(scene).resize(SIZE)) for scene in scenes]
    frames = [still for still in stills for _ in range(SCENE_SECONDS * FPS)] + stills[-1:] * serial
    video, subtitles = write_video(folder / f"{serial}.mp4", frames, SIZE, FPS), folder / f"{serial}.srt"
    line = f"This is recording number {serial}."
    subtitles.write_text(to_srt([Cue(0, 2, line)]))

    visitor = Visitor(url)
    with visitor.connected():
        visitor.open(video, subtitles)
        log.videos += 1
        for place, scene in enumerate(scenes):
            asked = time.monotonic()
            answer = visitor.search(SENTENCES[scene])
            log.searches.append((asked, time.monotonic() - asked, place == 0))
            covered = answer["heatmap"]["step"] * len(answer["heatmap"]["scores"])
            if answer["query"] != SENTENCES[scene] or abs(covered - len(frames) / FPS) > 0.5 / FPS:
                log.mixed_up.append(f"video {serial}: an answer to {answer['query']!r} over {covered} s")
            middle = (answer["moments"][0]["start"] + answer["moments"][0]["end"]) / 2
            log.misplaced += min(middle // SCENE_SECONDS, SCENES_A_VIDEO - 1) != place
            time.sleep(random.uniform(*pause_seconds))
        if visitor.http.get(visitor.playback_url()).content != video.read_bytes():
            log.mixed_up.append(f"video {serial}: other bytes were played")
        if [cue["text"] for cue in visitor.news["cues"]] != [line]:
            log.mixed_up.append(f"video {serial}: other subtitles were shown")


def keep_visiting(url: str, serials: Iterator[int], folder: Path, log: Log, until: float) -> None:
    while time.monotonic() < until:
        try:
            visit(url, next(serials), folder, log, PAUSE_SECONDS)
        except Exception as error:
            log.errors.append(repr(error))
            time.sleep(1)


def long_visit(url: str, video: Path, at: float, until: float) -> tuple[float, float]:
    """From the start of the upload until the background work is done, or the run is over."""
    time.sleep(max(at - time.monotonic(), 0))
    visitor, start = Visitor(url), time.monotonic()
    with visitor.connected():
        visitor.open(video)
        opened = time.monotonic() - start
        visitor.call("search", 1, {"text": "a red wall"}, "Auto")
        visitor.listen()
        while visitor.news["status"]["busy"] and time.monotonic() < until:
            visitor.listen()
    search, status = visitor.news.get("search", {}), visitor.news["status"]
    if error := search.get("error") or status["error"]:
        raise RefusedError(error)
    took, size = time.monotonic() - start, video.stat().st_size / 1e6
    print(f"long video, {size:.0f} MB: open after {opened:.0f} s; after {took:.0f} s, ", end="")
    print(f"{status['seen']:.0%} seen, and {'a' if search.get('over') else 'no'} final answer")
    return start, time.monotonic()


@contextmanager
def public_server(cache: Path) -> Iterator[tuple[str, psutil.Process]]:
    """Its features start cold."""
    Cache().models.mkdir(parents=True, exist_ok=True)
    cache.mkdir()
    Cache(cache).models.symlink_to(Cache().models)
    command = [sys.executable, str(Path(__file__).parents[2] / "app.py"), "--public", "--no-browser"]
    environment = os.environ | {"SCRUBLESS_CACHE": str(cache)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield re.findall(r"http://\S+", process.stdout.readline())[0], psutil.Process(process.pid)
        finally:
            process.terminate()


def megabytes(server: psutil.Process) -> float:
    """Resident, with the workers'."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def report(log: Log, long_span: tuple[float, float]) -> None:
    print(f"{log.videos} videos, {len(log.searches)} answers, {log.misplaced} outside the scene asked for")
    print(f"{len(log.mixed_up)} mixed up, {len(log.errors)} errors", *log.mixed_up, *log.errors, sep="\n")
    asked, seconds, first = np.transpose(log.searches)
    beside = (long_span[0] < asked + seconds) & (asked < long_span[1])
    for query, of_kind in (("first query", first == 1), ("later queries", first == 0)):
        for when, at_time in (("beside the long video", beside), ("otherwise", ~beside)):
            if len(took := seconds[of_kind & at_time]):
                times = "median {:.2f} s, 95% {:.2f} s, most {:.2f} s".format(
                    *np.percentile(took, [50, 95, 100])
                )
                print(f"{query}, {when}: {len(took)}; {times}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=8)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--long-minutes", type=float, default=30, help="the length of the long video")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, log, serials = Path(name), Log(), count(1)
        long_video = write_long_video(folder / "long.mp4", args.long_minutes)
        with public_server(folder / "cache") as (url, server), ThreadPoolExecutor(args.visitors + 1) as pool:
            visit(url, 0, folder, Log(), (0, 0))  # The models load.
            start, seconds = time.monotonic(), args.minutes * 60
            long_span = pool.submit(
                long_visit, url, long_video, start + LONG_STARTS_AT * seconds, start + seconds
            )
            for _ in range(args.visitors):
                pool.submit(keep_visiting, url, serials, folder, log, start + seconds)
            for tenth in range(1, 11):
                samples: list[float] = []
                while not samples or time.monotonic() < start + seconds * tenth / 10:
                    time.sleep(1)
                    samples.append(megabytes(server))
                memory = f"median {np.median(samples):.0f} MB, most {max(samples):.0f} MB"
                load = psutil.getloadavg()[0]
                work = f"{len(log.searches)} answers, {len(log.errors)} errors"
                print(f"minute {args.minutes * tenth / 10:g}: {memory}; {work}; load {load:.1f}", flush=True)
            pool.shutdown()
        report(log, long_span.result())
        sys.exit(bool(log.mixed_up or log.errors))


if __name__ == "__main__":
    main()
