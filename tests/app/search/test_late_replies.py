"""What the server says late undoes nothing that the visitor has done since: Search and Library."""

import queue
import threading
from unittest import mock

import pytest
from playwright.sync_api import expect

from app.page.serving import serving
from app.search import visit as visit_module
from app.search.visit import Visit, VisitEnded, Visits
from app.server.gate import Gate
from app.server.settings import Settings
from assets import EXAMPLE_SUBTITLES, EXAMPLE_VIDEO
from grounding.video import Video
from scrubless import Library
from tests.app import driving as drive
from tests.app.answers import DURATION, prepared
from tests.app.driving import segment
from tests.app.holding import Held
from tests.processes import until


@pytest.fixture
def searching(open_page, monkeypatch):
    """A page with a provisional answer, and a function that has the server send the final one."""
    finals = queue.Queue()

    def stream(*arguments, **options):
        yield prepared((10, 20), (21, 30), (40, 45), final=False)
        yield finals.get()

    def finish(*spans, state="visible", **options):
        finals.put(prepared(*spans, **options))
        page.locator("#results[data-state=done]").wait_for(state=state)

    monkeypatch.setattr(Video, "stream", stream)
    page = open_page()
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator(".card")).to_have_count(3)
    yield page, finish
    finals.put(prepared())


def test_a_better_answer_leaves_a_time_that_is_being_typed(searching):
    page, finish = searching
    (start := page.get_by_label("Start", exact=True)).fill("0:1")
    finish(guesses=[(2, 4)])
    expect(start).to_be_focused()
    page.keyboard.type("2\n")
    assert segment(page) == [12, 20]


def test_a_better_answer_leaves_the_trims_the_choice_and_the_ticks(searching):
    page, finish = searching
    page.get_by_label("Segment start").press("Shift+ArrowLeft")
    page.locator(".card").nth(1).click()
    (last := (boxes := drive.export_menu(page)).last).uncheck()
    finish((11, 22), (22, 31), (41, 46))
    assert segment(page) == [22, 31]
    assert page.locator(".card .times").all_inner_texts() == ["0:09 – 0:20", "0:22 – 0:31", "0:41 – 0:46"]
    assert [box.is_checked() for box in boxes.all()] == [True, True, False]
    expect(last).to_be_focused()


def test_a_better_answer_leaves_a_handle_that_is_being_dragged(searching):
    page, finish = searching
    page.get_by_label("Segment end").hover()
    page.mouse.down()
    page.mouse.move(*drive.point_on_timeline(page, 16 / DURATION))
    finish((30, 40))
    page.mouse.up()
    assert segment(page) == pytest.approx([10, 16], abs=0.1)


def test_a_better_answer_loses_neither_a_step_nor_a_click(searching):
    page, finish = searching
    step = Held(page, "step")
    page.get_by_label("End a frame later").click()
    step.wait()
    page.locator(".card .thumbnail").nth(2).hover()
    page.mouse.down()
    finish((11, 21), (25, 30), (32, 34))
    step.release()
    start, end = segment(page)
    assert start == 10 and 20 < end < 20.2
    page.mouse.up()
    assert segment(page) == [32, 34]


@pytest.mark.parametrize("found", [True, False])
def test_an_answer_on_a_tab_that_was_left_plays_only_on_return(searching, found):
    page, finish = searching
    page.get_by_role("tab", name="Library").click()
    drive.wait_for_pause(page)
    drive.crawl(page)
    finish(*found * [(30, 47)], guesses=[(1, 3)], state="attached")
    drive.wait_for_picture(page)
    page.wait_for_timeout(500)
    assert drive.is_paused(page)
    page.get_by_role("tab", name="Search").click()
    drive.drawn_heat(page)
    expect(page.locator("#video")).to_have_js_property("paused", not found)
    assert (30 <= drive.playhead(page) < 47) == found


def test_the_last_videos_errors_and_typing_stay_off_the_next(searching, planted_video):
    page, _ = searching
    drive.wait_for_picture(page)
    locate = Held(page, "locate", unsent=True)
    page.get_by_role("switch", name="Where in the frame").click()
    locate.wait()
    page.get_by_text("Tracks", exact=True).click()
    page.get_by_label("Shift the subtitles").fill("-2")
    page.set_input_files("#videoFile", planted_video.path)
    expect(page.locator("#time")).to_contain_text("/ 0:30")
    locate.release(error="There is nothing to look for yet: search first.", kind="InputError")
    assert page.get_by_role("alert").all_inner_texts() == []
    assert page.locator("#shift").input_value() == "0"


def test_a_video_that_is_opened_again_late_does_not_replace_the_next(open_page, planted_video, monkeypatch):
    page = open_page()
    page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)
    reopening = Held(page, "open", unsent=True)
    with monkeypatch.context() as dropped_connection:
        dropped_connection.setattr(Visits, "__getitem__", mock.Mock(side_effect=VisitEnded("It has ended.")))
        page.get_by_label("End a frame later").click()
        reopening.wait()
    page.set_input_files("#videoFile", planted_video.path)
    page.wait_for_timeout(2000)  # Time for the next video to overtake, if it could.
    reopening.release()
    best = drive.search(page, planted_video.query)["moments"][0]
    assert [best["start"], best["end"]] == pytest.approx([planted_video.start, planted_video.end], abs=1)


def test_a_replaced_search_does_not_hide_the_next_ones_answer(finder, monkeypatch):
    describing, go_on, answer_data = queue.Queue(), threading.Event(), visit_module.answer_data

    def slow_for_the_first(one):
        if one.query == "first":
            describing.put(threading.current_thread())
            go_on.wait(180)
        return answer_data(one)

    monkeypatch.setattr(visit_module, "answer_data", slow_for_the_first)
    monkeypatch.setattr(Video, "stream", lambda video, query, model: [prepared((1, 2), query=query)])
    visit, gate = Visit(finder.open(EXAMPLE_VIDEO, subtitles=EXAMPLE_SUBTITLES)), Gate(Settings())
    visit.search(gate, 1, "first", "auto")
    first = describing.get(timeout=180)
    visit.search(gate, 2, "second", "auto")
    until(lambda: "search" in visit.news.since(0))
    go_on.set()
    first.join()
    heard = visit.news.since(0)["search"]
    visit.close()
    assert heard["answer"]["query"] == "second"


def test_the_library_keeps_to_the_visitors_latest_wish(
    finder, library_videos, new_tab, tmp_path, monkeypatch
):
    go_on, index = threading.Event(), Library.index

    def slowly(*arguments, **options):
        go_on.wait(180)
        return index(*arguments, **options)

    monkeypatch.setattr(Library, "index", slowly)
    with serving(finder, library=tmp_path / "library") as url:
        page = new_tab()
        before_indexing = Held(page, "contents")
        page.goto(url)
        before_indexing.wait()
        (folder := page.get_by_label("The path of a folder")).fill(str(library_videos))
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Stop").wait_for()
        before_indexing.release()
        assert page.get_by_role("button", name="Stop").is_visible()
        folder.fill("~/The next")
        Held(page, "news", unsent=True).release(error="The connection dropped.", kind="InputError")
        go_on.set()
        expect(page.locator("#outcome")).to_contain_text("3 indexed")
        assert folder.input_value() == "~/The next"
        assert page.get_by_role("alert").all_inner_texts() == []

        page.get_by_label("Search all the videos").fill("a dog jumps into the lake")
        page.keyboard.press("Enter")
        page.locator("#finds[data-state=done]").wait_for()
        drive.unfold_guesses(page)
        first_click = Held(page, "offer")
        page.locator(".tile", has_text="cat.mp4").first.click()
        first_click.wait()
        page.locator(".tile", has_text="space.mp4").first.click()
        page.locator("#name", has_text="space.mp4").wait_for()
        first_click.release()
        assert page.locator("#name").inner_text() == "space.mp4"
        page.close()
