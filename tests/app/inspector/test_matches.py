"""Absent queries, several true moments and several matches, in Chromium."""

import csv
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.cli import main
from assets import EXAMPLE_VIDEO
from grounding.evaluation.labels import read_labels
from tests.app import driving as drive
from tests.app.inspector.sets import click_figure, downloaded, plot, tile, traces
from tests.toy_data import write_lines

THRICE = [[10, 20], [40, 50], [80, 90]]
PLANTED = {
    "two of three": ("every", THRICE, [[40, 50, 0.9], [10, 20, 0.8], [60, 65, 0.6]]),
    "overlooked": ("once", [[40, 50]], []),
    "imagined": ("absent", [], [[5, 10, 0.95], [30, 35, 0.7]]),
    "not there": ("absent", [], []),
    "nearly there": ("absent_near", [], [[5, 10, 0.6]]),
}
MEASURES = {
    "mIoU": "mIoU",
    "Set IoU": "set IoU",
    "Found, present": "found present",
    "Found, absent": "found absent",
    "Found, absent_near": "found absent_near",
    "Sure and wrong": "sure and wrong",
}


def write_planted(folder, queries):
    """Gives the labels, the planted answers, and those of a system that finds nothing."""
    labels, answers = [], []
    for qid, query in enumerate(queries):
        kind, windows, matches = PLANTED[query]
        labels.append(
            {"qid": qid, "query": query, "vid": f"v{qid % 7}", "duration": 100, "type": kind}
            | {"relevant_windows": windows}
        )
        answers.append({"qid": qid, "pred_relevant_windows": [*matches, [70, 75, 0.1]], "matches": matches})
    files = {"labels": labels, "planted": answers, "silent": [row | {"matches": []} for row in answers]}
    return [write_lines(folder / f"{name}.jsonl", rows) for name, rows in files.items()]


def open_case(page, words):
    page.get_by_label("Filter the cases").fill(words)
    page.locator("#cases .query").first.click()
    page.locator("#stage[data-state=done]").wait_for()
    return page.locator("#case")


def bars(scope, name):
    read = "bars => bars.map(({ style }) => [style.left, style.width].map(parseFloat))"
    return [[left, left + width] for left, width in scope.locator(f".spans .{name}").evaluate_all(read)]


def test_the_page_and_the_report_agree_with_the_score_command(open_inspector, new_tab, tmp_path, capsys):
    labels, planted, silent = write_planted(tmp_path, [*PLANTED] * 3 + ["two of three"] * 2 + ["not there"])
    assert main(["score", str(planted), str(labels), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    options = ["--predictions", planted, "--compare", silent, "--report", tmp_path / "report.html"]
    assert main(["inspect", str(labels), *map(str, options)]) == 0
    report = new_tab(offline=True, viewport={"width": 1360, "height": 1300})
    report.goto((tmp_path / "report.html").as_uri())
    page = open_inspector({"labels": labels, "predictions": planted})

    for view in (report, page):
        for title, name in MEASURES.items():
            drawn = re.findall(
                r"[\d.]+", " ".join(tile(view, title).locator("strong, .range").all_inner_texts())
            )
            assert np.float64(drawn) == pytest.approx([scores[name], *scores["intervals"][name]], abs=0.051)
        assert traces(view, "kinds")[0]["x"][:4] == [
            5,
            4,
            6,
            3,
        ]  # Right, rightly not and falsely found, missed.
    expect(tile(report, "Found, present").locator(".better")).to_be_visible()
    expect(tile(report, "Found, absent_near").locator(".worse")).to_be_visible()
    assert set(report.locator("article .kind").all_inner_texts()) == {"Falsely found", "Missed"}
    assert bars(report.locator("article").first, "predicted") == [[5, 10], [30, 35]]

    click_figure(page, "kinds", 2, 2)
    expect(page.locator("#cases .query")).to_have_text(["imagined"] * 3 + ["nearly there"] * 3)
    text = downloaded(page, page.get_by_role("button", name="CSV")).read_text(encoding="utf-8-sig")
    row = next(csv.DictReader(text.splitlines()))
    assert [row[name] for name in ("start", "iou", "predicted_end", "kind")] == [
        "",
        "",
        "10",
        "falsely found",
    ]
    page.locator("#chips button").click()

    case = open_case(page, "two of three")
    expect(case.locator("#verdict")).to_contain_text("Set IoU 0.57")
    assert bars(case.locator("#strips"), "truth") == THRICE
    assert bars(case.locator("#strips"), "predicted") == [[40, 50], [10, 20], [60, 65]]
    drawn = [drive.drawn_span(case, f"#truths div:nth-child({place})") for place in (1, 2, 3)]
    assert 100 * np.array(drawn) == pytest.approx(np.array(THRICE), abs=0.5)


def test_a_set_of_absent_queries_alone_has_an_overview(open_inspector, tmp_path):
    labels, planted, _ = write_planted(tmp_path, ["imagined", "not there"])
    page = open_inspector({"labels": labels, "predictions": planted})
    expect(page.locator(".tile h3")).to_have_text(["Found, absent", "Sure and wrong"])
    expect(plot(page, "kinds")).to_contain_text("Rightly not found")
    case = open_case(page, "not there")
    expect(case.locator("#verdict .kind")).to_have_text("Rightly not found")
    expect(case.locator(".strip h3")).to_have_text(["Nearest guess"])


def test_a_models_cases_draw_every_window_and_an_absent_label_can_be_corrected(open_inspector, tmp_path):
    rows = [
        {"qid": "cat", "query": "a cat", "vid": "example", "relevant_windows": [], "type": "absent"},
        {"qid": "people", "query": "a person", "vid": "example", "relevant_windows": [[13, 21], [21.5, 28]]},
    ]
    page = open_inspector(
        {"labels": write_lines(tmp_path / "two.jsonl", rows)}, {"videos": EXAMPLE_VIDEO.parent}
    )
    case = open_case(page, "person")
    assert case.locator("#truths div").count() == 2
    assert traces(case, "truth")[1]["y"] == [13, 21.5]
    page.keyboard.press("Escape")

    case = open_case(page, "cat")
    expect(case.locator("#verdict .kind")).to_have_text("Falsely found")
    assert case.locator("#truths div").count() == 0
    case.locator("#save").click()
    (saved,) = read_labels(downloaded(page, case.get_by_role("button", name="Download labels")))[0]
    assert (saved.qid, saved.type) == ("cat", None)
    assert saved.windows[0] == pytest.approx((7, 13), abs=1)

    case.get_by_role("textbox", name="The query").fill("a rocket on the launch pad")
    page.keyboard.press("Enter")
    expect(case.locator("#verdict h3")).to_have_text("Found")


def test_a_label_can_be_corrected_to_absent(open_inspector, tmp_path, label_folder):
    labels, planted, _ = write_planted(tmp_path, ["two of three"])
    page = open_inspector({"labels": labels, "predictions": planted})
    case = open_case(page, "two of three")
    case.get_by_role("button", name="Save as absent").click()
    expect(case.locator("#savedText")).to_contain_text("Saved as absent")
    ((saved,),) = [read_labels(path)[0] for path in label_folder.glob("*.jsonl")]
    assert (saved.qid, saved.windows, saved.type, saved.labelled) == (0, (), "absent", True)

    page.keyboard.press("Escape")
    open_case(page, "two of three").get_by_role("button", name="Undo").click()
    expect(case.locator("#savedText")).to_contain_text("Drag")
    assert [path.read_text() for path in label_folder.glob("*.jsonl")] == [""]
