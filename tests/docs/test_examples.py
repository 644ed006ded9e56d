"""Runs every Python example of the README and the docs as it stands, among files of the names it uses."""

import copy
import re
import shutil
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME
from PIL import Image

from app.page.serving import serving
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt
from scrubless import Finder
from tests.videos import photo, write_video

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}
ADDRESS = re.compile(r"https?://[^\s\"']+")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """No photograph at hand shows a dog, so it is spoken of."""
    folder = tmp_path_factory.mktemp("files")
    write_video(folder / "trip.mp4", [("coffee", 40), ("grass", 43), ("chelsea", 9), ("rocket", 8)], fps=1)
    lines = {10: "First we stop for breakfast.", 50: "The path is long.", 84: "A dog jumps into the lake!"}
    (folder / "trip.srt").write_text(to_srt([Cue(at, at + 5, line) for at, line in lines.items()]))
    Image.fromarray(photo("chelsea")).save(folder / "dog.jpg")
    (folder / "Videos").mkdir()
    for name in ("trip.mp4", "trip.srt"):
        shutil.copy(folder / name, folder / "Videos")
    return folder


def test_the_examples_are_found():
    assert {"README.md-0", "usage.md-0", "library.md-0"} <= set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, files, finder, tmp_path, monkeypatch):
    home, code = shutil.copytree(files, tmp_path / "home"), EXAMPLES[name]
    monkeypatch.chdir(home)
    monkeypatch.setenv("HF_HOME", HF_HOME)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))

    monkeypatch.setattr("scrubless.Finder", partial(Finder, check=False))  # The second look is slow.
    finder = copy.copy(finder)
    finder.check = False

    printed = []
    with serving(finder) if ADDRESS.search(code) else nullcontext("") as url:
        exec(compile(ADDRESS.sub(url, code), name, "exec"), {"print": lambda *values: printed.append(values)})

    assert printed or "print(" not in code
    for file in re.findall(r'"(\w+\.\w{3})"', code):
        assert (home / file).stat().st_size
