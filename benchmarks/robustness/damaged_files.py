"""Damaged videos, subtitles and labels must each give an answer or a clear error, in time and in memory.

python -m benchmarks.robustness.damaged_files [SEED ...]      1,000 seeds, or those named
"""

import argparse
import json
import os
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random

import psutil
import pysubs2

from assets import EXAMPLE_SUBTITLES, EXAMPLE_VIDEO
from benchmarks.robustness.damage import TO_TEXT, TO_VIDEO
from extractors.cache import OVERLAY_VARIABLE
from extractors.errors import InputError
from extractors.export.playback import playable
from extractors.files import scratch_folder
from extractors.runtime.worker import WorkerError, stream_isolated
from grounding.evaluation.metrics import score
from grounding.training.data.labelled import answered_labels
from scrubless import Finder, Video
from tests.clock_videos import FORMS, write_bilingual, write_form

CAP_SECONDS, CAP_BYTES = 120, 6e9
SEARCHED_IN_FULL = 0.1
"""The share of videos that are transcribed and get a second look too, which take longer than all the rest."""
LABELS = EXAMPLE_VIDEO.with_suffix(".jsonl")
QUERY = "a cup of coffee"


def originals(folder: Path) -> dict[str, list[Path]]:
    videos = [write_form(folder, name)[0] for name in FORMS] + [write_bilingual(folder / "tracks.mkv")]
    subtitles = [folder / f"lines.{suffix}" for suffix in ("srt", "vtt", "ass")]
    for path in subtitles:
        pysubs2.load(str(EXAMPLE_SUBTITLES)).save(str(path))
    subtitles.append(folder / "wide.srt")
    subtitles[-1].write_text(EXAMPLE_SUBTITLES.read_text("utf-8"), "utf-16")
    rows = [(label.query, *window) for label in answered_labels(LABELS) for window in label.windows]
    queries, windows = [row[0] for row in rows], [row[1:] for row in rows]
    sheets = {
        "sheet.csv": "video,query,start,end\n" + "".join('example,"{}",{},{}\n'.format(*row) for row in rows),
        "charades.txt": "".join("example {1} {2}##{0}\n".format(*row) for row in rows),
        "activitynet.json": json.dumps(
            {"example": {"duration": 48, "timestamps": windows, "sentences": queries}}
        ),
    }
    for name, text in sheets.items():
        (folder / name).write_text(text, "utf-8")
    return {"video": videos, "subtitles": subtitles, "labels": [LABELS, *(folder / name for name in sheets)]}


def check_search(video: Video) -> None:
    answer = video.find(QUERY)
    json.dumps(asdict(answer), allow_nan=False)
    moments = answer.matches + answer.moments
    assert all(0 <= moment.start < moment.end <= answer.duration + 1e-3 for moment in moments), answer


def use_video(finder: Finder, path: Path, random: Random) -> Iterator[Callable[[], object]]:
    finder.speech = finder.check = random.random() < SEARCHED_IN_FULL
    with finder.open(path) as video:
        assert video.media
        yield partial(check_search, video)
        yield partial(playable, video.media, path.parent)
        out = path.with_name("clip" + random.choice([".mp4", ".mp4", ".gif", ".edl"]))
        yield partial(video.clip, video.duration / 4, min(video.duration / 2, video.duration / 4 + 2), out)


def use_subtitles(finder: Finder, path: Path, random: Random) -> Iterator[Callable[[], object]]:
    finder.speech = finder.check = False
    with finder.open(random.choice([EXAMPLE_VIDEO, None]), subtitles=path) as video:
        yield partial(check_search, video)


def use_labels(finder: Finder, path: Path, random: Random) -> Iterator[Callable[[], object]]:
    labels = answered_labels(path)
    predictions = [{"qid": label.qid, "pred_relevant_windows": [[0, 7, 1]]} for label in labels]
    yield lambda: json.dumps(score(predictions, labels), allow_nan=False)


USES = {"video": use_video, "subtitles": use_subtitles, "labels": use_labels}
KINDS = ["video", "subtitles", "video", "labels", "video"]


def try_one(finder: Finder, files: dict[str, list[Path]], seed: int) -> tuple[str, str]:
    """The outcome, and what to print about it. A step that is refused does not spare the file the next."""
    random, kind = Random(seed), KINDS[seed % len(KINDS)]
    original, damage = random.choice(files[kind]), random.choice(TO_VIDEO if kind == "video" else TO_TEXT)
    damage(data := bytearray(original.read_bytes()), random)
    refusals: list[str] = []
    with scratch_folder() as folder:
        (path := folder / original.name).write_bytes(data)
        try:
            with collecting(refusals):
                for step in USES[kind](finder, path, random):
                    with collecting(refusals):
                        step()
            assert all(path.name in refusal and "\n" not in refusal for refusal in refusals), refusals
        except Exception:
            return "fault", f"{path.name}, {damage.__name__}: {traceback.format_exc(-3)}"
    return ("refused", refusals[0]) if refusals else ("answered", "")


@contextmanager
def collecting(refusals: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        refusals.append(str(error))


def try_all(files: dict[str, list[Path]], seeds: Iterable[int]) -> Iterator[tuple[str, str] | None]:
    """Loading the models is no part of any file's time."""
    finder = Finder()
    yield None
    for load in (finder.prepare, finder.encoders.checker.load):
        load()
        yield None
    yield from (try_one(finder, files, seed) for seed in seeds)


class MemoryWatch(threading.Thread):
    """Adds up this process's workers and theirs, and kills them at the cap."""

    peak = 0

    def run(self) -> None:
        while True:
            time.sleep(0.25)
            with suppress(psutil.Error):
                workers = psutil.Process().children(recursive=True)
                self.peak = max(self.peak, used := sum(worker.memory_info().rss for worker in workers))
                for worker in workers if used > CAP_BYTES else ():
                    worker.kill()


def outcomes(files: dict[str, list[Path]], seeds: list[int]) -> Iterator[tuple[str, str]]:
    while seeds:
        try:
            for outcome in filter(None, stream_isolated(try_all, files, seeds, timeout=CAP_SECONDS)):
                seeds = seeds[1:]
                yield outcome
        except WorkerError:
            seeds = seeds[1:]
            yield "fault", "It crashed, or went over a cap."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=list(range(1000)))
    seeds, counts, slowest = parser.parse_args().seeds, Counter[tuple[str, str]](), 0.0
    (memory := MemoryWatch(daemon=True)).start()
    with scratch_folder() as folder:
        os.environ[OVERLAY_VARIABLE] = str(folder / "cache")
        files, began = originals(folder), time.monotonic()
        for seed, (outcome, detail) in zip(seeds, outcomes(files, seeds), strict=True):
            seconds, began = time.monotonic() - began, time.monotonic()
            slowest = max(slowest, seconds)
            counts[KINDS[seed % len(KINDS)], outcome] += 1
            print(f"{seed}: {outcome} in {seconds:.1f} s. {detail}", flush=True)
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}, {outcome}: {count}")
    print(f"slowest: {slowest:.1f} s; most memory: {memory.peak / 1e9:.2f} GB")
    raise SystemExit(any(outcome == "fault" for _, outcome in counts))


if __name__ == "__main__":
    from benchmarks.robustness.damaged_files import main

    main()
