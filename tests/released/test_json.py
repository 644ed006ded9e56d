"""Saved labels and predictions are read back. Other JSON is read by users' programs, and keeps its fields."""

import json

import pytest

from app.cli import main
from app.inspector.case.corrections import Corrections
from app.inspector.desk import SEARCH_LABELS, Desk
from app.inspector.study import Inspection, Study
from assets import EXAMPLE_LABELS
from grounding.evaluation.labels import Label
from grounding.evaluation.predictions import read_predictions


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def fields(value, path=""):
    """The place and the type of everything in it."""
    if isinstance(value, dict):
        return set().union(*(fields(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(fields(item, f"{path}[]") for item in value))
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def test_the_inspector_finds_the_labels_that_it_saved(format_1, finder):
    folder = format_1 / "labels"
    desk = Desk(finder, Inspection(Study.read(format_1 / "set.jsonl"), []), folder, lambda video: None)
    assert desk.corrections.read() == {
        "3": Label(3, "a cat looks at the camera", "example", 48, ((7.25, 12.5),), "seen"),
        "a1": Label("a1", 'the "sky"', "example", 48, ((28, 36), (41, 48))),
    }
    assert Corrections(folder / SEARCH_LABELS).read() == {
        "b2": Label("b2", "un café, 一杯咖啡", "example.mp4", 48, ((0, 7),))
    }


def test_predictions_are_read_whole_and_score_as_they_did(format_1, capsys):
    path = format_1 / "predictions.jsonl"
    for read, written in zip(read_predictions(path), records(path.read_text()), strict=True):
        assert {key: read[key] for key in written} == written

    assert main(["score", str(path), str(format_1 / "set.jsonl"), "--json"]) == 0
    scores, written = json.loads(capsys.readouterr().out), json.loads((format_1 / "scores.json").read_text())
    assert fields(scores) >= fields(written)
    for now, then in [(scores, written), *((scores["by_type"][k], v) for k, v in written["by_type"].items())]:
        figures = {key: value for key, value in then.items() if not isinstance(value, dict)}
        assert {key: now[key] for key in figures} == figures


@pytest.mark.parametrize("command", ["find", "search"])
def test_printed_and_exported_json_keeps_every_field(format_1, command, tmp_path, capsys):
    asked, exported = ["a cat", "the price of parking", "--top", "2", "--json"], tmp_path / "moments.json"
    words = {
        "find": [EXAMPLE_LABELS.with_suffix(".mp4"), *asked, "-o", exported],
        "search": [*asked, "--library", format_1 / "library"],
    }
    assert main([command, *map(str, words[command])]) == 0
    written = records((format_1 / f"{command}.jsonl").read_text())
    assert fields(records(capsys.readouterr().out)) >= fields(written)
    if command == "find":
        now, then = (json.loads(path.read_bytes()) for path in (exported, format_1 / "moments.json"))
        assert fields(now) >= fields(then)
        assert (now["format"], now["video"]) == (1, "example.mp4")
