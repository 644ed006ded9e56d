"""The library's videos are not there, as when their drive is unplugged."""

import json
import shutil
from pathlib import Path

import lancedb
import numpy as np
import pytest

from grounding.library import home
from grounding.library.store import Store
from grounding.spans import iou
from scrubless import Library
from tests.library_contents import contents

VIDEOS = Path("/tmp/videos")
ASSETS = Path(__file__).parents[2] / "assets"


@pytest.fixture(scope="module")
def written(format_1):
    """Each table's rows, read without Scrubless."""
    database = lancedb.connect(format_1 / "library" / "tables")
    return {name: database.open_table(name).to_arrow().to_pylist() for name in ("files", "pictures", "lines")}


@pytest.fixture(scope="module")
def library(format_1, written, finder):
    return Library(format_1 / "library", finder)


@pytest.fixture
def copy(format_1, finder, tmp_path):
    return Library(shutil.copytree(format_1 / "library", tmp_path / "library"), finder)


@pytest.fixture
def example(tmp_path):
    """A folder in which one of the library's two videos has turned up."""
    (folder := tmp_path / "videos").mkdir()
    for name in ("example.mp4", "example.srt"):
        shutil.copy(ASSETS / name, folder)
    return folder


def test_every_row_is_kept(library, written):
    assert [(folder.path, folder.videos, folder.seconds) for folder in library.folders()] == [(VIDEOS, 2, 66)]
    store = Store(library.path)
    entries = {bytes(entry.path): entry for entry in store.entries()}
    assert len(entries) == len(written["files"]) == 2
    for file in written["files"]:
        entry = entries[file["path"]]
        for field in file.keys() - {"name"}:
            value = getattr(entry, field)
            assert (bytes(value) if isinstance(value, Path) else value) == file[field], field

        pictures, lines = (
            sorted(
                (row for row in written[table] if row["video"] == entry.video), key=lambda row: row["start"]
            )
            for table in ("pictures", "lines")
        )
        held = store.pictures(entry.video, 0, entry.duration)
        assert np.array_equal(held.embeddings, [row["vector"] for row in pictures])
        np.testing.assert_array_equal(held.times, [row["start"] + 0.5 for row in pictures])
        cuts = np.where(held.cuts, held.borders[:-1], np.nan)
        np.testing.assert_array_equal(np.r_[np.nan, cuts[1:]], [row["cut"] for row in pictures])

        cues, vectors = store.lines(entry.video, 0, entry.duration)
        assert [(cue.start, cue.end, cue.text) for cue in cues] == [
            (row["start"], row["end"], row["text"]) for row in lines
        ]
        assert vectors.tolist() == [row["vector"] for row in lines]


@pytest.mark.parametrize(
    ("query", "video", "span"),
    [
        ("a cat", "example.mp4", (7, 13)),
        ("a rocket on the launch pad", "example.mp4", (28, 36)),
        ("grass", "été/garden.mp4", (6, 13)),
        ("the price of parking", "example.mp4", (13.7, 18.77)),
    ],
)
def test_it_answers_unplugged(library, query, video, span):
    answer = library.search(query)
    best = answer.moments[0]
    assert answer.found
    assert (best.video, best.available) == (VIDEOS / video, False)
    assert iou((best.start, best.end), span) > 0.5


def test_a_search_changes_nothing(copy):
    def files():
        return {path: path.read_bytes() for path in copy.path.rglob("*") if path.is_file()}

    before = files()
    assert copy.search("a cat").found and files() == before


def test_indexing_upgrades_what_is_at_hand_and_keeps_the_rest(copy, example, finder, tmp_path):
    before, fresh = contents(copy.path), Library(tmp_path / "fresh", finder)
    assert copy.index(example).summary() == "1 moved or copied, 1 of them upgraded"
    assert copy.index(example).summary() == "1 unchanged"
    assert json.loads((copy.path / home.MARKER).read_text())["format"] == 2
    fresh.index(example)
    after, video, garden = contents(copy.path), example / "example.mp4", VIDEOS / "été/garden.mp4"
    assert after[garden] == before[garden]
    *pictures, lines = after[video][-1]
    assert pictures == contents(fresh.path)[video][-1][:-1]
    assert lines == before[VIDEOS / "example.mp4"][-1][-1]
    assert [copy.search(query).moments[0].video for query in ("a cat", "grass")] == [video, garden]


@pytest.mark.parametrize("step", ["entries", "put", "outdated", "replace_pictures"])
def test_an_upgrade_that_is_stopped_loses_nothing(copy, example, monkeypatch, step):
    before, method = contents(copy.path), getattr(Store, step)

    def stop(*arguments):
        method(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, step, stop)
        copy.index(example)
    stopped = contents(copy.path)
    copy.index(example)
    after = contents(copy.path)
    assert after[VIDEOS / "example.mp4"] != before[VIDEOS / "example.mp4"]
    assert all(stopped[name] in (before[name], after[name]) for name in before)
