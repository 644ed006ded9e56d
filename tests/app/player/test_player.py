"""The player alone, given answers that are made up here."""

import numpy as np
import pytest
from playwright.sync_api import expect

from app.player.data import answer_data
from app.server.routes import share
from assets import EXAMPLE_VIDEO
from tests.app import driving as drive
from tests.app.answers import DURATION, heat, prepared


def answer(start, end, *others, **fields):
    return answer_data(prepared((start, end), *others, **fields))


@pytest.fixture
def page(server, new_tab):
    """A page that holds nothing but `player`, with the example in it."""
    page = new_tab()
    page.route(server, lambda route: route.fulfill(body="<!doctype html>", content_type="text/html"))
    page.goto(server)
    page.evaluate(
        """async media => {
            await import("/scrubless/player/player.js");
            window.player = document.createElement("scrubless-player");
            document.body.replaceChildren(player);
            player.load(media);
        }""",
        {"src": share(EXAMPLE_VIDEO), "duration": DURATION},
    )
    drive.wait_for_picture(page)
    return page


def give(page, **data):
    page.evaluate("data => { Object.assign(player, data) }", data)


def test_heat_lanes_and_spans_are_drawn_at_their_times_over_the_picture(page):
    lanes = {"seen": heat(DURATION, (2, 6)), "said": heat(DURATION, (40, 44))}
    give(page, answer=answer(12, 18, lanes=lanes), truths=[{"start": 24, "end": 36}])
    for _ in ("in the page", "in full screen"):
        peaks = [drive.drawn_peak(page, canvas) * DURATION for canvas in ("#heat", "#seen", "#said")]
        assert peaks == pytest.approx([15, 4, 42], abs=0.2)
        assert drive.drawn_span(page) == pytest.approx([12 / 48, 18 / 48], abs=0.003)
        assert drive.drawn_span(page, "#truths div") == pytest.approx([24 / 48, 36 / 48], abs=0.003)
        video, overlay = page.locator("#video").bounding_box(), page.locator("#heat").bounding_box()
        assert video["y"] < overlay["y"] < video["y"] + video["height"] - overlay["height"] / 2
        if not page.locator("#frame:fullscreen").count():
            page.get_by_label("Full screen").click()
            expect(page.locator("#frame:fullscreen #heat")).to_be_visible()


def test_a_span_plays_and_stops_on_its_last_frame(page):
    assert not page.evaluate("player.playSpan({start: 12.2, end: 13}), player.video.paused")
    drive.wait_for_pause(page)
    assert 12.9 < drive.playhead(page) < 13


def test_what_the_server_sends_late_leaves_the_pause_and_the_zoom(page):
    drive.crawl(page)
    page.evaluate("player.playSpan({start: 12, end: 30})")
    page.wait_for_function("player.video.played.length")
    page.get_by_label("Pause").click()
    page.get_by_label("Zoom in").click()
    page.evaluate("duration => player.describe({duration, hasPicture: true})", DURATION)
    give(page, src=share(EXAMPLE_VIDEO))
    assert drive.is_paused(page)
    assert page.get_by_label("Zoom out").is_enabled()


def test_hover_shows_the_time_and_its_frame_and_a_click_seeks(page):
    launch_pad = drive.point_on_timeline(page, 32.5 / DURATION)
    page.mouse.move(*launch_pad)
    expect(page.locator("#peekTime")).to_have_text("0:32")
    red, _, blue = drive.mean_colour(page.locator("#peekFrame"))
    assert blue > red + 20  # The dusk sky; the video itself is still on the red cup.
    page.mouse.click(*launch_pad)
    assert drive.playhead(page) == pytest.approx(32.5, abs=0.1)


def test_five_seconds_in_two_hours_can_be_seen_and_clicked(page):
    page.evaluate("player.load({duration: 7200})")
    give(page, answer=answer(5000, 5005, duration=7200))
    assert drive.drawn_peak(page) == pytest.approx(5002 / 7200, abs=0.002)

    page.get_by_label("Play match 1").click()
    start, end = drive.drawn_span(page)
    assert end - start > 0.03
    assert start < drive.drawn_peak(page) < end
    page.mouse.click(*drive.point_on_timeline(page, start + 0.8 * (end - start)))
    assert drive.playhead(page) == pytest.approx(5004, abs=0.2)

    page.keyboard.press("0")
    assert drive.drawn_span(page)[0] == pytest.approx(5000 / 7200, abs=0.002)
    page.mouse.move(*drive.point_on_timeline(page, 5002 / 7200))
    page.mouse.wheel(0, -960)
    expect(page.get_by_label("Zoom out")).to_be_enabled()
    start, end = drive.drawn_span(page)
    assert end - start > 0.01


def test_handles_report_the_new_span(page):
    give(page, answer=answer(12, 18), editable=True)
    page.evaluate("player.addEventListener('edit', event => (window.edited = event.detail))")
    drive.drag_handle(page, page.get_by_label("Segment end"), 30 / DURATION)
    assert page.evaluate("edited") == pytest.approx({"start": 12, "end": 30}, abs=0.1)
    page.get_by_label("Segment start").press("Shift+ArrowLeft")
    assert page.evaluate("edited") == pytest.approx({"start": 11, "end": 30}, abs=0.1)


def test_the_keyboard_seeks_plays_and_picks_moments(page):
    give(page, answer=answer(12, 18, (30, 40)), cues=[{"start": 3, "end": 5, "text": "<b>four</b>"}])
    timeline = page.get_by_role("slider", name="Timeline")
    timeline.press("ArrowRight")
    timeline.press("Shift+ArrowLeft")
    expect(timeline).to_have_attribute("aria-valuetext", "0:04")
    expect(page.locator("#caption")).to_have_text("<b>four</b>")
    timeline.press("c")
    expect(page.locator("#caption")).to_be_hidden()
    drive.crawl(page)
    timeline.press("2")
    assert not drive.is_paused(page)
    timeline.press("Space")
    assert drive.is_paused(page)
    assert 30 <= drive.playhead(page) < 40


def test_where_in_the_frame_is_asked_for_on_demand_and_drawn_in_place(page):
    grid = np.zeros((14, 14))
    grid[2, 10] = 1
    page.evaluate(
        "grid => { window.asked = []; player.locate = async at => (asked.push(at), grid) }", grid.tolist()
    )
    page.get_by_role("slider", name="Timeline").press("ArrowRight")
    assert page.evaluate("asked") == []
    page.get_by_role("switch", name="Where in the frame").click()
    expect(page.locator("#grid")).to_be_visible()
    assert page.evaluate("asked") == [5]
    green_at_cells = """c => Array.from({length: 196}, (_, i) => c.getContext("2d").getImageData(
        (i % 14 + 0.5) * c.width / 14, (Math.floor(i / 14) + 0.5) * c.height / 14, 1, 1).data[1])"""
    assert np.argmax(page.locator("#grid").evaluate(green_at_cells)) == grid.argmax()


def test_better_answers_move_the_player_only_when_they_should(page):
    module = "/scrubless/search/results/follower.js"
    page.evaluate("url => import(url).then(m => { window.follower = new m.Follower(player) })", module)

    drive.crawl(page)

    def playhead_after(next_answer):
        return page.evaluate("answer => (follower.show(answer), player.video.currentTime)", next_answer)

    assert playhead_after(answer(5, 25, final=False)) == 5
    assert 5 <= playhead_after(answer(3, 25, final=False)) < 25  # It has only shifted.
    assert playhead_after(answer(30, 45, final=False)) < 25  # A provisional answer does not interrupt.
    assert playhead_after(answer(30, 45)) == 30

    page.evaluate("follower.restart()")
    assert playhead_after(answer(5, 25, final=False) | {"rough": True}) == 5 and drive.is_paused(page)
    assert playhead_after(answer(30, 45, final=False) | {"rough": True}) == 5 and drive.is_paused(page)
    assert playhead_after(answer(3, 25, final=False)) == 3 and not drive.is_paused(page)

    page.evaluate("follower.restart()")
    assert playhead_after(answer(5, 25, final=False)) == 5
    page.get_by_role("slider", name="Timeline").press("Home")
    assert playhead_after(answer(30, 45)) < 25  # The visitor has taken over.
    assert drive.drawn_span(page) == pytest.approx([30 / 48, 45 / 48], abs=0.003)
