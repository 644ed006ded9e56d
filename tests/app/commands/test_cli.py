import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from app.cli import main
from extractors.media.probe import probe
from tests.clock_videos import shown, write_clock_video

ROOT = Path(__file__).parents[3]


def test_help_imports_no_heavy_library():
    script = "import sys; from app.cli import parse; parse([]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "app.commands.find" in loaded
    assert not {"torch", "gradio", "transformers", "openvino"} & set(loaded)


def test_find_prints_a_line_for_each_query(planted_video, capsys):
    assert main(["find", str(planted_video.path), "--top", "2", "a cat", "--json", "a ski race"]) == 0
    cat, skis = map(json.loads, capsys.readouterr().out.splitlines())
    assert (cat["query"], cat["found"], cat["duration"], skis["found"]) == ("a cat", True, 30, False)
    assert len(cat["moments"]) == 2
    assert cat["moments"][0]["start"] == pytest.approx(planted_video.start)
    assert main(["find", str(planted_video.path), "a cat"]) == 0
    assert capsys.readouterr().out.startswith("a cat: 0:12.4-0:17.6 (")


def test_find_saves_what_it_found_and_no_guess(planted_video, tmp_path, capsys):
    find, reel, table = ["find", str(planted_video.path)], tmp_path / "a.mp4", tmp_path / "a.json"
    assert main([*find, "a ski race", "-o", str(reel)]) == 0
    assert "was not written" in capsys.readouterr().err
    assert main([*find, "a cat", "a ski race", "--padding", "1", "-o", str(reel), "-o", str(table)]) == 0
    (cat,) = json.loads(table.read_text())["moments"]
    assert [cat["start"], cat["end"]] == pytest.approx([11.4, 18.6], abs=0.3)
    assert probe(reel).duration == pytest.approx(cat["end"] - cat["start"], abs=0.21)
    capsys.readouterr()
    assert main([*find, "a cat", "-o", str(reel)]) == 2
    assert not capsys.readouterr().out


def test_an_edit_list_holds_only_what_was_asked_for(planted_video, tmp_path):
    assert main(["find", str(planted_video.path), "a cat", "-o", str(tmp_path / "cut.edl")]) == 0
    events = re.findall(r"^\d+ .*? 00:00:(\d\d):\d\d 00:00:(\d\d):", (tmp_path / "cut.edl").read_text(), re.M)
    assert set(events) == {("12", "17")}


def test_clip_takes_times_on_the_clock_and_any_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_clock_video(tmp_path / "-it's «動画» 100%.mp4")
    clip = ["clip", "--output=-a:b.mp4", "--", "-it's «動画» 100%.mp4"]
    assert main([*clip, "0:01.5", "0:00:02"]) == 0
    assert shown(tmp_path / "-a:b.mp4")[1].tolist() == [1.5, 1.6, 1.7, 1.8, 1.9]
    assert main([*clip, "3", "4"]) == main([*clip, "0:75", "80"]) == 2
    exists, no_time = capsys.readouterr().err.splitlines()
    assert "exists already" in exists
    assert "not a time" in no_time
    assert main([clip[0], "--overwrite", *clip[1:], "3", "4"]) == 0
    assert shown(tmp_path / "-a:b.mp4")[1][0] == 3


@pytest.mark.parametrize(
    ("content", "query", "cause"),
    [
        (None, "a cat", "no file"),
        (lambda whole: b"", "a cat", "empty"),
        (lambda whole: b"shopping list", "a cat", "not a video"),
        (lambda whole: whole[: len(whole) // 2], "a cat", "cut off"),
        (lambda whole: whole, " ", "query is empty"),
    ],
)
def test_refused_input_gets_one_sentence(planted_video, tmp_path, capsys, content, query, cause):
    path = tmp_path / "trip.mp4"
    if content:
        path.write_bytes(content(planted_video.path.read_bytes()))
    assert main(["find", str(path), query]) == 2
    out, error = capsys.readouterr()
    assert not out
    assert error.count("\n") == 1
    assert cause in error


@pytest.mark.parametrize(
    ("password", "port", "cause"),
    [
        (b"\n", "7860", "is empty"),
        ("word".encode("utf-16"), "7860", "not UTF-8"),
        (b"user\r\nword\r\n", "7860", "several lines"),
        (b"word\r\n", "78600", "no port 78600"),
    ],
)
def test_a_server_that_nobody_could_enter_does_not_start(tmp_path, capsys, password, port, cause):
    (file := tmp_path / "word.txt").write_bytes(password)
    assert main(["serve", "--password-file", str(file), "--port", port]) == 2
    assert cause in capsys.readouterr().err


def test_a_reader_that_leaves_early_causes_no_complaint():
    command = [sys.executable, "-c", "import app.cli; app.cli.main(['transcript', 'assets/example.srt'])"]
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed:
        ended = subprocess.run(command, cwd=ROOT, stdout=closed, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_the_wheel_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "node_modules", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for package in ("app", "assets", "extractors", "grounding"):
        files = [path for path in (source / package).rglob("*.*") if path.suffix not in (".pyc", ".md")]
        missing = [path.name for path in files if not (site / path.relative_to(source)).exists()]
        assert missing in ([], ["screenshot.jpg"])
    script = (
        "import app.cli, assets, sys; assert 'site' in assets.__file__; sys.exit(app.cli.main(sys.argv[1:]))"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "find",
        site / "assets/example.mp4",
        "a cup of coffee",
        "--model=gmu",
    ]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True
    )
    assert printed.startswith("a cup of coffee: 0:00.0-0:07.")
