"""The three ways in, each timed in a process of its own on a video that its cache has never seen."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from assets import EXAMPLE_VIDEO
from extractors.cache import Cache

Figures = dict[str, float]

SCRUBLESS = [sys.executable, "-c", "import sys; from app.cli import main; sys.exit(main())"]
IMPORTS = "import torch; from transformers import SiglipTextModel, SiglipVisionModel"
PATIENCE_MS = 3_600_000
LOOP_SECONDS = 60

WATCH_ANSWERS = """(results, query) => new Promise((resolve, reject) => {
  const part = (id) => results.getRootNode().getElementById(id), began = performance.now(), shown = [];
  part("player").video.pause();
  part("query").value = query;
  part("form").requestSubmit();
  new MutationObserver((_, observer) => {
    const { state } = results.dataset, best = part("player").answer?.moments[0];
    if (state === "searching") return;
    if (state === "empty") return reject(new Error(part("error").shadowRoot.textContent.trim()));
    if (best) shown.push([(performance.now() - began) / 1000, best.start, best.end, state !== "improving"]);
    if (state === "done") resolve(shown), observer.disconnect();
  }).observe(results, { attributes: true });
})"""


@dataclass(frozen=True)
class Run:
    video: str
    sentences: list[str]
    device: str
    background: bool
    """Whether to wait for the background work, and then ask the other sentences."""


class Shown(NamedTuple):
    """An answer: when it came, its best moment, and whether it lacks the second look at most."""

    seconds: float
    start: float
    end: float
    is_whole: bool


@contextmanager
def fresh_cache() -> Iterator[dict[str, str]]:
    """An environment whose cache has the prepared models and no features."""
    Cache().models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "models").symlink_to(Cache().models)
        yield {**os.environ, "SCRUBLESS_CACHE": folder}


@contextmanager
def watched(command: list[str], environment: dict[str, str], figures: Figures) -> Iterator[psutil.Popen]:
    """Notes the peak of the resident memory of the process and all its workers together."""
    process, finished = (
        psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True),
        threading.Event(),
    )

    def watch() -> None:
        while not finished.wait(0.25):
            with suppress(psutil.Error):
                resident = sum(
                    each.memory_info().rss for each in [process, *process.children(recursive=True)]
                )
                figures["memory"] = max(figures.get("memory", 0), resident / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield process
    finally:
        finished.set()
        with suppress(psutil.Error):
            process.terminate()
        process.communicate()


def through_api(run: Run, environment: dict[str, str]) -> Figures:
    figures: Figures = {}
    command = [sys.executable, "-m", "benchmarks.speed.ways", json.dumps(asdict(run))]
    with watched(command, environment, figures) as process:
        figures.update(json.loads(process.stdout.read()))
    return figures


def _time_api(run: Run) -> Figures:
    from scrubless import Finder

    def ask(sentence: str) -> list[Shown]:
        began, shown = time.perf_counter(), []
        for answer in video.stream(sentence):
            assert answer.check != "unavailable", "The second look's model could not be loaded."
            is_whole = answer.final or answer.check == "pending"
            seconds = time.perf_counter() - began
            shown += [Shown(seconds, best.start, best.end, is_whole) for best in answer.moments[:1]]
        return shown

    def finish() -> None:
        video.index()
        while video.status().busy:
            time.sleep(0.05)
        assert not video.status().error

    finder = Finder(device=run.device, speech=False)
    finder.encoders.checker.load()
    with finder.open(EXAMPLE_VIDEO) as example:
        next(answer for answer in example.stream("a cat") if answer.final or answer.check == "pending")
    began = time.perf_counter()
    with finder.open(run.video) as video:
        figures = _time_sentences(run, began, ask, finish)
        assert video.source.pictures
        embeddings = video.source.pictures.look().embeddings
    return figures | {"pictures": len(embeddings), "distinct": len(np.unique(embeddings, axis=0))}


def through_page(run: Run, environment: dict[str, str]) -> Figures:
    """The clock starts when the file is chosen, and the sentence is entered at once."""
    from playwright.sync_api import sync_playwright

    def choose(path: Path | str) -> float:
        page.locator("#videoFile").wait_for(state="attached")
        began = time.perf_counter()
        page.set_input_files("#videoFile", path)
        return began

    def ask(sentence: str) -> list[Shown]:
        shown = page.eval_on_selector("#results", WATCH_ANSWERS, sentence)
        page.eval_on_selector("#player", "player => player.video.pause()")
        return [Shown(*answer) for answer in shown]

    figures: Figures = {}
    command = [*SCRUBLESS, "serve", "--no-browser", "--no-speech", "--device", run.device]
    with watched(command, environment, figures) as server, sync_playwright() as playwright:
        url = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        finish = page.locator("#status", has_text="Ready").wait_for
        choose(EXAMPLE_VIDEO)
        ask("a cat")
        finish()
        figures |= _time_sentences(run, choose(run.video), ask, finish)
    return figures


def _time_sentences(
    run: Run, began: float, ask: Callable[[str], list[Shown]], finish: Callable[[], None]
) -> Figures:
    """`began` is when the video was opened. `finish` waits for the background work."""
    opening, searches = time.perf_counter() - began, [ask(run.sentences[0])]
    whole = _whole(searches[0])
    useful = next(answer for answer in searches[0] if _agree(answer, whole))
    figures = {"useful": opening + useful.seconds, "whole": opening + whole.seconds}
    if run.background:
        finish()
        figures["background"] = time.perf_counter() - began
        searches += map(ask, run.sentences[1:])
        figures["later"] = max(_whole(shown).seconds for shown in searches[1:])
    return figures | {"check": max(shown[-1].seconds - _whole(shown).seconds for shown in searches)}


def _whole(shown: list[Shown]) -> Shown:
    return next(answer for answer in shown if answer.is_whole)


def _agree(early: Shown, whole: Shown) -> bool:
    """Whether their best moments overlap, in any repeat of the minute."""
    shift = round((early.start + early.end - whole.start - whole.end) / 2 / LOOP_SECONDS) * LOOP_SECONDS
    return min(early.end - shift, whole.end) > max(early.start - shift, whole.start)


def through_command(run: Run, environment: dict[str, str]) -> Figures:
    """`scrubless find` on a video that this environment has indexed, beside the bare imports."""
    options = ["--no-speech", "--no-check", "--device", run.device]
    find = [*SCRUBLESS, "find", run.video, run.sentences[0], *options]
    figures = {}
    for name, command in [("imports", [sys.executable, "-c", IMPORTS]), ("indexed", find)]:
        began = time.perf_counter()
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        figures[name] = time.perf_counter() - began
    return figures


if __name__ == "__main__":
    print(json.dumps(_time_api(Run(**json.loads(sys.argv[1])))))
