import shutil
from dataclasses import replace

import pytest

from grounding.library import searching
from grounding.search.seen import second_look
from grounding.search.seen.second_look import SecondLook
from scrubless import Library
from tests.videos import photo, write_video


@pytest.fixture
def looked_at(monkeypatch):
    """The files that have had a second look, from one that doubts every find and then refuses it."""
    names = []

    def refuse(self, findings, source, query):
        if not query.second_look:
            return replace(findings, check="pending")
        names.append(source.media.path.name)
        return replace(findings, presence=0.01, check="done")

    monkeypatch.setattr(SecondLook, "__call__", refuse)
    return names


@pytest.fixture
def cats(finder, tmp_path, monkeypatch):
    """Three videos, of which two can be checked."""
    monkeypatch.setattr(searching, "CHECKED_FILES", 2)
    monkeypatch.setattr(finder, "check", True)
    (folder := tmp_path / "cats").mkdir()
    for seconds in (3, 4, 5):
        write_video(folder / f"{seconds}.mp4", [("brick", seconds), ("chelsea", 4), ("grass", 4)])
    library = Library(tmp_path / "library", finder)
    library.index(folder)
    return library


def test_only_the_best_files_are_checked_and_the_rest_do_not_take_their_place(cats, looked_at, monkeypatch):
    monkeypatch.setattr(cats.finder, "check", False)
    unchecked = cats.search("a cat")
    assert (len(unchecked.matches), unchecked.check, looked_at) == (3, "off", [])
    monkeypatch.setattr(cats.finder, "check", True)
    checked = cats.search("a cat")
    assert (checked.found, checked.check) == (False, "done")
    assert looked_at == [one.video.name for one in unchecked.matches[:2]]


def test_unplugged_files_answer_unchecked(cats, looked_at, tmp_path):
    shutil.rmtree(tmp_path / "cats")
    answer = cats.search("a cat")
    assert (len(answer.matches), answer.check, looked_at) == (3, "unavailable", [])


def test_the_checker_is_shown_the_frames_of_the_file(cats, monkeypatch):
    shown = []
    monkeypatch.setattr(second_look, "DOUBT", 0)
    monkeypatch.setattr(
        cats.finder.encoders.checker, "score", lambda frames, text: shown.append(frames[0]) or 9.0
    )
    assert cats.search("a cat").check == "done"
    cat = photo("chelsea", shown[0].shape[:2]).astype(float)
    assert abs(shown[0] - cat).mean() < 10
