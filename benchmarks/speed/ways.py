"""The three ways in, each timed in a process of its own on a video that its cache has never seen."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
    if (best) shown.push([(performance.now() - began) / 1000, best.start, best.end]);
    if (state === "done") resolve(shown), observer.disconnect();
  }).observe(results, { attributes: true });
})"""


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


def through_api(video: Path, sentences: list[str], device: str, environment: dict[str, str]) -> Figures:
    figures: Figures = {}
    command = [sys.executable, "-m", "benchmarks.speed.ways", str(video), device, *sentences]
    with watched(command, environment, figures) as process:
        figures.update(json.loads(process.stdout.read()))
    return figures


def _time_api(video: str, device: str, first: str, *later: str) -> Figures:
    from scrubless import Finder

    finder = Finder(device=device, speech=False)
    with finder.open(EXAMPLE_VIDEO) as example:
        example.find("a cat")
    began = time.perf_counter()
    with finder.open(video) as opened:
        opened.find(first)
        figures = {"final": time.perf_counter() - began}
        opened.index()
        while opened.status().busy:
            time.sleep(0.05)
        figures["background"] = time.perf_counter() - began
        assert opened.status().seen == 1
        waits = []
        for sentence in later:
            began = time.perf_counter()
            opened.find(sentence)
            waits.append(time.perf_counter() - began)
    return figures | {"later": max(waits)}


def through_page(video: Path, sentences: list[str], device: str, environment: dict[str, str]) -> Figures:
    """The clock starts when the file is chosen, and the sentence is entered at once."""
    from playwright.sync_api import sync_playwright

    figures: Figures = {}
    command = [*SCRUBLESS, "serve", "--no-browser", "--no-speech", "--device", device]
    with watched(command, environment, figures) as server, sync_playwright() as playwright:
        url = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        for path, sentence in [(EXAMPLE_VIDEO, "a cat"), (video, sentences[0])]:
            page.locator("#videoFile").wait_for(state="attached")
            began = time.perf_counter()
            page.set_input_files("#videoFile", path)
            chosen = time.perf_counter() - began
            shown = page.eval_on_selector("#results", WATCH_ANSWERS, sentence)
            page.eval_on_selector("#player", "player => player.video.pause()")
            page.locator("#status", has_text="Ready").wait_for()
        figures["background"] = time.perf_counter() - began
        figures["useful"] = chosen + next(seconds for seconds, *span in shown if _agree(span, shown[-1][1:]))
        figures["final"] = chosen + shown[-1][0]
        later = [page.eval_on_selector("#results", WATCH_ANSWERS, sentence) for sentence in sentences[1:]]
        figures["later"] = max(answers[-1][0] for answers in later)
    return figures


def _agree(span: list[float], final: list[float]) -> bool:
    """Whether a provisional best moment overlaps the final one, in any repeat of the looped minute."""
    shift = round((sum(span) - sum(final)) / 2 / LOOP_SECONDS) * LOOP_SECONDS
    return min(span[1] - shift, final[1]) > max(span[0] - shift, final[0])


def through_command(video: Path, sentences: list[str], device: str, environment: dict[str, str]) -> Figures:
    """`scrubless find` on a video that this environment has indexed, beside the bare imports."""
    find = [*SCRUBLESS, "find", str(video), sentences[-1], "--no-speech", "--device", device]
    figures = {}
    for name, command in [("imports", [sys.executable, "-c", IMPORTS]), ("indexed", find)]:
        began = time.perf_counter()
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        figures[name] = time.perf_counter() - began
    return figures


if __name__ == "__main__":
    print(json.dumps(_time_api(*sys.argv[1:])))
