"""The overview and the report in Chromium, on predictions whose mistakes were planted."""

import csv
import re
import threading
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from app.cli import main
from app.inspector.study import Evaluation, Inspection, Study
from assets import EXAMPLE_VIDEO
from grounding.evaluation.labels import read_labels
from grounding.evaluation.metrics import bootstrap, score, top_ious
from grounding.evaluation.predictions import read_predictions
from tests.app.inspector.sets import (
    COUNTS,
    FORMULA,
    LINK,
    MARKUP,
    click_figure,
    downloaded,
    plot,
    tile,
    traces,
)
from tests.toy_data import write_lines


def assert_nothing_ran(page):
    assert page.evaluate("window.hacked") is None
    assert page.locator("img[src=x], .plot a").count() == 0


def test_any_systems_predictions_are_scored_sorted_and_filtered(open_inspector, planted_set):
    labels, first, _ = planted_set
    page = open_inspector({"labels": labels, "predictions": first})
    scores = score(read_predictions(first), read_labels(labels)[0])
    for name in ("mIoU", "R1@0.5", "R5@0.5"):
        drawn = re.findall(r"[\d.]+", " ".join(tile(page, name).locator("strong, .range").all_inner_texts()))
        assert np.float64(drawn) == pytest.approx([scores[name], *scores["intervals"][name]], abs=0.051)
    expect(tile(page, "mIoU")).to_contain_text("Blind 100.0")  # Every true moment is in the same place.
    assert traces(page, "kinds")[0]["x"] == list(COUNTS.values())
    by_type = [scores["by_type"][name]["mIoU"] for name in (LINK, "plain")]
    assert traces(page, "typeGroup")[0]["x"] == pytest.approx(by_type, abs=0.01)
    assert traces(page, "positions")[0]["z"][0][4] == COUNTS["wrong place"] + COUNTS["ranked lower"]

    shown = page.locator("#shown")
    click_figure(page, "positions", 4, 0)
    expect(shown).to_have_text("1–13 of 14")
    click_figure(page, "kinds", 3, list(COUNTS).index("wrong place"))
    expect(shown).to_have_text("1–9 of 9")
    assert set(page.locator("#cases .kind").all_inner_texts()) == {"Wrong place"}
    expect(page.locator("#cases .query").first).to_have_text(MARKUP)
    expect(plot(page, "typeGroup")).to_contain_text(LINK[:9])
    assert_nothing_ran(page)

    text = downloaded(page, page.get_by_role("button", name="CSV")).read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(text.splitlines()))
    assert [row["qid"] for row in rows] == [str(qid) for qid in range(35, 44)]
    assert [row["query"] for row in rows[:2]] == [MARKUP, FORMULA.replace("=", "'=")]
    assert [rows[0][name] for name in ("start", "predicted_end", "iou")] == ["40", "10", "0"]

    for _ in range(2):
        page.locator("#chips button").first.click()
    page.get_by_role("button", name="IoU").and_(page.locator("th:last-child button")).click()
    expect(page.locator("#cases td:last-child").first).to_have_text("1.00")
    page.get_by_label("Filter the cases").fill("TOO v0")
    expect(page.locator("#cases .query")).to_have_text(["query 20 is too long", "query 30 is too long"])

    png = downloaded(page, page.get_by_role("button", name="Save Answers by kind as png"))
    assert len(Image.open(png).convert("RGB").getcolors(10**6)) > 100
    svg = downloaded(page, page.get_by_role("button", name="Save Answers by kind as svg"))
    assert {"Answers by kind", "15 · 25%"} <= set(ElementTree.parse(svg).getroot().itertext())

    page.locator("#cases .query").first.click()
    expect(page.locator("#verdict .kind")).to_have_text("Too long")
    expect(page.locator(".strip.predicted")).to_contain_text("0:10.0 – 1:20.0")
    page.locator("#siblings").get_by_text("query 50 is shifted").click()
    expect(page.locator("#verdict .kind")).to_have_text("Shifted")
    page.keyboard.press("n")
    expect(page.locator("#casePlace")).to_contain_text("Case 2 of 2 · qid 30")


@pytest.fixture
def public_page(public_server, planted_set, new_tab):
    """The planted set, as `scrubless inspect` serves it on an address that others can reach."""
    study = Study.read(planted_set[0])
    with public_server(inspection=Inspection(study, [Evaluation.read(planted_set[1], study)])) as url:
        page = new_tab()
        page.goto(url)
        page.locator("#cases tr").first.wait_for()
        yield page
        page.close()


def test_a_visitor_compares_two_evaluations_query_by_query_but_can_name_no_path(public_page, planted_set):
    page, (labels, first, second) = public_page, planted_set
    page.get_by_role("button", name="Open a set").click()
    expect(page.locator("[name=labelsPath]")).to_be_hidden()
    page.locator("[name=labelsPath]").evaluate("(field, path) => field.value = path", str(labels))
    page.locator("#submit").click()
    expect(page.locator("#dialogError")).to_contain_text("reads no paths")
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Compare…").click()
    page.set_input_files("dialog [name=predictions]", labels)
    page.locator("#submit").click()
    expect(page.locator("#dialogError")).to_contain_text("labels.jsonl has no prediction at line 1")
    page.set_input_files("dialog [name=predictions]", second)
    page.locator("#submit").click()

    expect(page.locator("#wins strong")).to_have_text(["4", "47", "9"])
    read = read_labels(labels)[0]
    leads = 100 * (top_ious(read_predictions(first), read) - top_ious(read_predictions(second), read))
    text = tile(page, "mIoU").locator(".difference span").first.inner_text().replace("−", "-")
    expected = [-100 * 5 / 60, *bootstrap(leads, [label.vid for label in read])]
    assert np.float64(re.findall(r"[-+][\d.]+", text)) == pytest.approx(expected, abs=0.06)
    page.get_by_role("button", name="first.jsonl wins").click()
    expect(page.locator("#cases .query")).to_have_text([f"query {qid} is right" for qid in range(4)])

    page.get_by_role("button", name="Download").click()
    report = downloaded(page, page.get_by_role("button", name="Report")).read_text()
    assert '"name": "second.jsonl"' in report


def test_an_evaluation_shows_its_progress_and_stops_when_cancelled(open_inspector, monkeypatch):
    stopped = threading.Event()

    def endless(finder, labels, *, progress, **options):
        try:
            while True:
                progress("Evaluating", 0.5)
                time.sleep(0.05)
        finally:
            stopped.set()

    page = open_inspector()
    monkeypatch.setattr("app.inspector.study.predict", endless)
    page.get_by_role("button", name="Compare…").click()
    page.locator("#submit").click()
    expect(page.locator("#task")).to_have_text("Evaluating GMU: 9 of 18")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#cases tr").first).to_be_visible()
    expect(page.locator("#evaluationChoice option")).to_have_text(["Auto"])
    assert stopped.wait(180)


def test_a_report_of_predictions_is_one_file_in_which_markup_stays_text(
    planted_set, new_tab, tmp_path, capsys
):
    labels, first, second = map(str, planted_set)
    command = ["inspect", labels, "--predictions", first, "--compare", second, "--worst", "3", "--report"]
    assert main([*command, labels]) == 2
    assert "is not an earlier report" in capsys.readouterr().err
    for _ in range(2):
        assert main([*command, str(tmp_path / "report.html")]) == 0

    page = new_tab(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("article h3").first).to_have_text(MARKUP)
    assert page.locator("article").count() == 3
    assert traces(page, "kinds")[0]["x"] == list(COUNTS.values())
    click_figure(page, "kinds", 3, list(COUNTS).index("shifted"))
    expect(page.locator("#shown")).to_have_text("1–7 of 7")
    assert_nothing_ran(page)


def test_a_report_of_a_model_shows_the_frames_and_the_maps(finder, new_tab, tmp_path):
    wrong = {"query": "a cat", "vid": "example", "relevant_windows": [[28, 36]]}
    labels, report = write_lines(tmp_path / "wrong.jsonl", [wrong]), tmp_path / "report.html"
    options = ["--videos", EXAMPLE_VIDEO.parent, "--model", "gmu", "--report", report]
    assert main(["inspect", str(labels), *map(str, options)]) == 0

    page = new_tab(offline=True)
    page.goto(report.as_uri())
    page.get_by_text("What the model computed").click()
    with finder.open(EXAMPLE_VIDEO) as video:
        confidence = video.explain("a cat", model="gmu").maps["confidence"]
    drawn = np.nan_to_num(np.float64(traces(page, "confidence")[0]["z"]))
    assert drawn == pytest.approx(confidence, rel=1e-3, abs=1e-6)
    redness = """async image => {
        await image.decode();
        const pixel = new OffscreenCanvas(1, 1).getContext("2d");
        pixel.imageSmoothingQuality = "high";
        pixel.drawImage(image, 0, 0, 1, 1);
        const [red, , blue] = pixel.getImageData(0, 0, 1, 1).data;
        return red - blue;
    }"""
    dusk, fur = (
        page.locator(f".strip.{name} img").nth(2).evaluate(redness) for name in ("truth", "predicted")
    )
    assert dusk < 0 < fur
