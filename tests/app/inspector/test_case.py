"""One case in Chromium, with the real models behind it: what is drawn must be what they computed."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from app.cli import main
from assets import EXAMPLE_LABELS, EXAMPLE_SUBTITLES, EXAMPLE_VIDEO
from grounding.evaluation.labels import read_labels
from grounding.spans import iou
from tests.app import driving as drive
from tests.app.inspector.sets import MARKUP, click_figure, downloaded, pixel_of, plot, traces
from tests.processes import until
from tests.toy_data import tiny_overrides, write_data_set, write_lines

DURATION = 48


@pytest.fixture(scope="module")
def example(finder):
    with finder.open(EXAMPLE_VIDEO, subtitles=EXAMPLE_SUBTITLES) as video:
        yield video


def explained(page):
    page.locator("#stage[data-state=done]").wait_for()
    assert page.locator("#working").inner_text() == ""
    return page.locator("#case")


def open_case(page, words):
    page.get_by_label("Filter the cases").fill(words)
    page.locator("#cases .query").first.click()
    return explained(page)


def assert_drawn(case, explanation):
    curves = {trace["name"]: trace["y"] for trace in traces(case, "curves")}
    assert curves.keys() == explanation.curves.keys()
    for name, values in explanation.curves.items():
        assert curves[name][: len(values)] == pytest.approx(values, rel=1e-3, abs=1e-6)
    for name, values in explanation.maps.items():
        heat = traces(case, name)[0]
        assert heat["x"] == heat["y"] == pytest.approx(explanation.edges)
        assert np.nan_to_num(np.float64(heat["z"])) == pytest.approx(values, rel=1e-3, abs=1e-6)
    assert case.locator("#words span").all_inner_texts() == [word for word, _ in explanation.words]
    weights = [float(text.replace("−", "-")) for text in case.locator("#words small").all_inner_texts()]
    assert weights == pytest.approx([weight for _, weight in explanation.words], abs=0.0051)
    best = explanation.answer.moments[0]
    seconds = explanation.answer.duration * np.array(drive.drawn_span(case))
    assert seconds == pytest.approx([best.start, best.end], abs=0.2)


def choose_model(page, name):
    page.locator("#case").get_by_role("radio", name=name).check()
    return explained(page)


def test_a_case_of_the_example_draws_what_each_model_computed(open_inspector, example):
    page = open_inspector()
    labels = read_labels(EXAMPLE_LABELS)[0]
    answers = [example.find(label.query).moments[0] for label in labels]
    ious = [
        iou((best.start, best.end), label.windows[0]) for best, label in zip(answers, labels, strict=True)
    ]
    assert float(page.locator(".tile strong").first.inner_text()) == pytest.approx(
        100 * np.mean(ious), abs=0.06
    )

    open_case(page, "rocket")
    case = choose_model(page, "GMU")
    explanation = example.explain("a rocket on the launch pad", model="gmu")
    assert explanation.maps.keys() == {"overlap", "confidence"}
    assert_drawn(case, explanation)
    edges = explanation.edges
    first, last = np.searchsorted(edges, [25, 33])
    true_iou = iou(edges[[first, last + 1]], (28, 36))
    assert traces(case, "truth")[0]["z"][first][last] == pytest.approx(true_iou, abs=1e-3)
    assert DURATION * np.array(drive.drawn_span(case, "#truths div")) == pytest.approx([28, 36], abs=0.2)
    red, _, blue = drive.mean_colour(case.locator(".strip.truth canvas").first)
    assert blue > red + 20  # The dusk sky.
    expect(case.locator("#cues .truth")).to_contain_text("countdown")

    for zoomed in (False, True):  # The curves keep to the player's time axis.
        if zoomed:
            case.get_by_label("Zoom in").click()
        assert pixel_of(case, "curves", 28, 0)[0] == pytest.approx(
            case.locator("#truths div").bounding_box()["x"], abs=2
        )

    centres = (edges[:-1] + edges[1:]) / 2
    cell = np.diff(edges)[:-1].argmax()
    click_figure(page, "overlap", centres[cell], centres[cell])
    assert drive.segment(case) == pytest.approx(edges[cell : cell + 2])
    until(lambda: drive.playhead(case) > centres[cell])
    drive.wait_for_pause(case)
    assert drive.playhead(case) == pytest.approx(edges[cell + 1], abs=0.1)

    case.get_by_role("textbox", name="The query").fill("the price of parking")
    page.keyboard.press("Enter")
    expect(case.locator("#words span").last).to_have_text("parking")
    choose_model(page, "PEARL")
    explanation = example.explain("the price of parking", model="pearl")
    assert {"visual start", "subtitle end", "start", "end"} <= explanation.curves.keys()
    case.get_by_label("Timeline").press("0")
    assert_drawn(case, explanation)


def test_the_keyboard_steps_through_the_tables_order(open_inspector):
    page = open_inspector()
    queries = page.locator("#cases .query").all_inner_texts()
    field = open_case(page, "").get_by_role("textbox", name="The query")
    for key in "nnnp":
        page.keyboard.press(key)
    expect(field).to_have_value(queries[2])
    expect(explained(page).locator("#words span")).to_have_text(queries[2].split())
    field.press("n")
    expect(page.locator("#casePlace")).to_contain_text("Case 3 of 18")
    field.blur()
    page.keyboard.press("Escape")
    expect(page.locator("#cases .query").nth(2)).to_be_focused()


def test_a_dragged_segment_becomes_a_label_that_outlives_the_page(open_inspector, label_folder):
    page = open_inspector()
    case = open_case(page, "rocket")
    drive.drag_handle(page, case.locator("#startHandle"), 20 / DURATION, case)
    drive.drag_handle(page, case.locator("#endHandle"), 44 / DURATION, case)
    case.locator("#save").click()
    (saved,) = read_labels(downloaded(page, case.get_by_role("button", name="Download labels")))[0]
    assert (saved.qid, saved.vid, saved.query) == (12, "example", "a rocket on the launch pad")
    assert saved.windows[0] == pytest.approx((20, 44), abs=0.1)
    assert [read_labels(path)[0] for path in label_folder.glob("*.jsonl")] == [[saved]]

    page = open_inspector()
    page.get_by_role("button", name="Download").click()
    whole = read_labels(downloaded(page, page.get_by_role("button", name="Corrected set")))[0]
    assert whole == [saved if label.qid == 12 else label for label in read_labels(EXAMPLE_LABELS)[0]]
    case = open_case(page, "rocket")
    expect(page.locator("#cases small")).to_contain_text("corrected")
    case.get_by_role("button", name="Undo").click()
    expect(case.locator("#savedText")).to_contain_text("Drag")
    assert [path.read_text() for path in label_folder.glob("*.jsonl")] == [""]


def test_why_explains_the_search_tabs_answer_and_any_video_can_be_labelled(
    open_page, finder, planted_video, tmp_path, capsys
):
    (tmp_path / "videos").mkdir()
    path = shutil.copy(planted_video.path, tmp_path / "videos" / "Tom & Jerry's <b>1.mp4")
    page = open_page(viewport={"width": 1360, "height": 1300})
    page.set_input_files("#videoFile", path)
    drive.search(page, f"a cat {MARKUP}")
    assert page.locator("script[src*=plotly]").count() == 0
    page.get_by_role("button", name="Why?").click()
    expect(explained(page).locator("#words span").last).to_have_text(MARKUP.split()[-1])
    expect(page.locator("#caseName")).to_have_text(path.name)
    assert page.evaluate("window.hacked") is None

    page.get_by_role("tab", name="Search").click()
    page.get_by_label("Describe the moment").fill("a cat")
    page.keyboard.press("Enter")
    page.locator("#results[data-state=done]").wait_for()
    page.get_by_role("button", name="Why?").click()
    expect(page.locator("#words span")).to_have_text(["a", "cat"])
    case = explained(page)
    with finder.open(path) as video:
        assert_drawn(case, video.explain("a cat"))

    drive.wait_for_picture(case)
    case.get_by_role("switch", name="Where in the frame").click()
    expect(case.locator("#grid")).to_be_visible()
    case.locator("#save").click()
    labels = downloaded(page, case.get_by_role("button", name="Download labels"))
    assert main(["evaluate", str(labels), "--videos", str(path.parent), "--json"]) == 0
    assert '"mIoU": 100.0' in capsys.readouterr().out


def test_a_set_of_features_shows_all_but_the_pictures(open_inspector, finder, tmp_path):
    overrides = write_data_set(tmp_path / "toy", videos=4) + tiny_overrides("gmu", epochs=1)
    assert main(["train", "gmu-small", *overrides, "--out", str(tmp_path / "run")]) == 0
    row = {"query": "a dog", "vid": "v1", "duration": 12, "relevant_windows": [[2, 6]]}
    paths = {"features": tmp_path / "toy/features", "checkpoint": tmp_path / "run"}
    page = open_inspector({"labels": write_lines(tmp_path / "one.jsonl", [row])}, paths)
    case = open_case(page, "dog")
    with finder.open(features=paths["features"] / "v1.npy", duration=12) as video:
        assert_drawn(case, video.explain("a dog", model=paths["checkpoint"]))
    expect(plot(case, "truth")).to_be_visible()
    assert case.locator(".strip").count() == 2
    assert case.locator(".strip canvas").count() == 0
