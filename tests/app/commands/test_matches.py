"""Matches and guesses on the command line, from answers that are made up here."""

import json
from pathlib import Path

import pytest

from app.cli import main, parse
from app.terminal import make_finder
from assets import EXAMPLE_VIDEO
from grounding.video import Video
from scrubless import Library
from tests.app.answers import in_library, prepared

FIND = ["find", str(EXAMPLE_VIDEO), "a cat"]


@pytest.mark.parametrize(
    ("answer", "printed"),
    [
        (prepared((7, 13), guesses=[(1, 3)]), "0:07.0-0:13.0 (90%); guesses: 0:01.0-0:03.0  [GMU]"),
        (prepared((7, 13), (1, 3), top=1), "0:07.0-0:13.0 (90%), 0:01.0-0:03.0 (70%)  [GMU]"),
        (prepared(guesses=[(1, 3)]), "not found; nearest guesses: 0:01.0-0:03.0  [GMU]"),
        (prepared((7, 13), check="unavailable"), "0:07.0-0:13.0 (90%)  [GMU, unchecked]"),
    ],
)
def test_find_tells_matches_from_guesses(monkeypatch, capsys, answer, printed):
    monkeypatch.setattr(Video, "find", lambda *_, **__: answer)
    assert main(FIND) == 0
    assert capsys.readouterr().out == f"a cat: {printed}\n"


@pytest.mark.parametrize("top", [1, 5])
def test_json_and_exports_hold_every_match_and_no_guess(monkeypatch, capsys, tmp_path, top):
    answer = prepared((28, 36), (7, 13), guesses=[(1, 3)], top=top)
    monkeypatch.setattr(Video, "find", lambda *_, **__: answer)
    out = tmp_path / "cats.json"
    assert main([*FIND, "--json", "-o", str(out)]) == 0
    printed, listing = json.loads(capsys.readouterr().out), json.loads(out.read_text())
    assert [match["start"] for match in printed["matches"]] == [28, 7]
    assert len(printed["moments"]) == min(top, 3)
    assert set(listing) == {"format", "video", "moments"} and listing["format"] == 1
    assert listing["moments"] == [match | {"query": "a cat"} for match in printed["matches"]]


def test_search_tells_matches_from_guesses(monkeypatch, capsys, tmp_path):
    answer = in_library(Path("a.mp4"), prepared((7, 13), (20, 21), guesses=[(1, 3)], check="unavailable"))
    monkeypatch.setattr(Library, "search", lambda *_, **__: answer)
    search = ["search", "a cat", "--library", str(tmp_path)]
    assert main(search) == main([*search, "--json"]) == 0
    *lines, as_json = capsys.readouterr().out.splitlines()
    assert lines == [
        "a cat: 2 matches (unchecked)",
        "  0:07.0-0:13.0 (90%)  a.mp4",
        "  0:20.0-0:21.0 (70%)  a.mp4",
        "guesses:",
        "  0:01.0-0:03.0  a.mp4",
    ]
    assert [len(json.loads(as_json)[name]) for name in ("matches", "moments")] == [2, 3]


@pytest.mark.parametrize(
    "words", ["find a.mp4", "search cat", "index a", "evaluate a.csv", "inspect", "serve", "desktop"]
)
def test_the_check_is_on_unless_an_option_or_a_variable_says_no(words, monkeypatch):
    def checks(*more):
        return make_finder(parse([*words.split(), *more]))["check"]

    monkeypatch.setattr("grounding.finder.Finder", lambda model, **options: options)
    monkeypatch.delenv("SCRUBLESS_NO_CHECK")
    assert checks() and not checks("--no-check")
    monkeypatch.setenv("SCRUBLESS_NO_CHECK", "1")
    assert not checks()


@pytest.mark.parametrize("query", ["???", "...", "\u200b"])
@pytest.mark.parametrize("command", [FIND[:2], ["search"]], ids=["find", "search"])
def test_a_query_without_words_is_refused_as_an_empty_one_is(command, query, capsys):
    assert main([*command, ""]) == main([*command, query]) == 2
    out, error = capsys.readouterr()
    empty, wordless = error.splitlines()
    assert wordless == empty and not out
