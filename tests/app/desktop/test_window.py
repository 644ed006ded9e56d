"""The real window on a virtual screen, with real dialogues and a real drag."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from app.cli import main
from extractors.media.probe import probe
from tests.processes import survivors, until
from tests.videos import write_video

HERE = Path(__file__).parent
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="The virtual screen is X11's.")


@contextmanager
def launched(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def screen(monkeypatch):
    with launched("Xvfb", "-displayfd", "1", "-screen", "0", "1440x1000x24") as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        monkeypatch.setenv("PYTHONPATH", str(HERE.parents[2]))
        yield
        server.terminate()  # It then removes its socket.
        server.wait()


def xdotool(*words):
    return subprocess.run(["xdotool", *map(str, words)], capture_output=True, text=True).stdout.strip()


def window_named(title):
    return until(lambda: xdotool("search", "--onlyvisible", "--name", f"^{title}$")).split()[0]


def answer_dialogue(title, path):
    xdotool("windowfocus", "--sync", window_named(title), "key", "ctrl+a", "type", "--delay", 1, f"{path}\r")


class Window:
    def __init__(self, process):
        self.process = process
        window_named("Scrubless")

    def __call__(self, script):
        print(script, file=self.process.stdin, flush=True)
        return json.loads(next(line for line in self.process.stdout if line.startswith("="))[1:])

    def wait_for(self, script):
        return until(lambda: self(f"try {{ {script} }} catch {{}}"))

    def family(self):
        own = psutil.Process(self.process.pid)
        return [own, *own.children(recursive=True)]


@contextmanager
def desktop(*arguments):
    with launched(sys.executable, HERE / "puppet.py", *arguments, stdin=subprocess.PIPE) as process:
        yield Window(process)


def drag_in(path):
    with launched(sys.executable, HERE / "file_manager.py", path) as files:
        window_named("Files")
        xdotool("mousemove", 10, 10, "mousedown", 1, "mousemove", 20, 20)
        files.stdout.readline()
        for x in range(600, 700, 10):
            xdotool("mousemove", x, 300, "sleep", 0.1)
        xdotool("mouseup", 1, "sleep", 1)


@on_linux
def test_local_files_are_searched_played_and_saved_in_place(
    screen, finder, planted_video, own_cache, tmp_path
):
    finder.prepare()
    chosen = write_video(tmp_path / "talk.mp4", [("coffee", 4)])
    chosen.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nCafé au lait\n", "utf-8")
    dropped = shutil.copy(planted_video.path, tmp_path / "猫's 100%25 #1.mp4")
    with desktop(dropped) as window:
        window.wait_for("find('#app.open') && find('#name').textContent.startsWith('猫')")

        window("find('#replace').click()")
        answer_dialogue("Open files", chosen)
        window.wait_for("!find('#transcript').hidden")
        window("find('#transcript').click()")
        answer_dialogue("Save file", saved := tmp_path / "saved.srt")
        until(saved.exists)
        assert "Café au lait" in saved.read_text("utf-8")
        window("find('#query').value = 'coffee with milk'; find('#query').form.requestSubmit()")
        window.wait_for("!!find('#results[data-state=done]')")  # This loads Triton, which once crashed Qt.

        drag_in(dropped)
        window.wait_for("find('#name').textContent.startsWith('猫')")
        window("find('#query').value = 'a cat'; find('#query').form.requestSubmit()")
        best = window.wait_for("find('#results[data-state=done]') && find('#player').answer.moments[0]")
        assert best["start"] == pytest.approx(planted_video.start, abs=0.3)
        window.wait_for(f"find('#video').currentTime > {best['start'] + 1}")
        assert window("find('#video').getVideoPlaybackQuality().totalVideoFrames") > 2
        assert not list(own_cache.glob("servers/*/uploads/*/猫*"))

        window("find('#clip').click()")
        answer_dialogue("Save file", clip := tmp_path / "cat.mp4")
        until(clip.exists)
        assert probe(clip).duration == pytest.approx(best["end"] - best["start"], abs=0.3)

        family = window.family()
        window.process.stdin.close()
        assert window.process.wait(60) == 0
    assert len(family) > 2
    assert survivors(family) == []


@on_linux
def test_a_kill_leaves_no_process(screen, planted_video):
    with desktop(planted_video.path) as window:
        window.wait_for("find('#video').readyState")
        family = window.family()
    assert survivors(family) == []


@pytest.mark.parametrize(
    ("lacking", "advice"), [("webview", ".[desktop]"), pytest.param("", "DISPLAY", marks=on_linux)]
)
def test_a_missing_part_gets_one_sentence(monkeypatch, capsys, lacking, advice):
    monkeypatch.setitem(sys.modules, lacking, None)
    monkeypatch.setattr(os, "environ", {})
    assert main(["desktop"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
