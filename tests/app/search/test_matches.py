"""Matches, guesses and the second look on the page, from answers that are made up here."""

import json
import queue
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from app.search.preparation import Preparation
from grounding.video import Video
from tests.app import driving as drive
from tests.app.answers import DURATION, prepared

THREE = [(28, 36), (7, 13), (20.2, 20.7)]
GUESSES = [(44, 47), (1, 3)]
SIXTY = [(0.75 * (37 * rank % 60), 0.75 * (37 * rank % 60) + 0.5) for rank in range(20, 80)]
PHONE = {"viewport": {"width": 390, "height": 720}}


@pytest.fixture
def answers(monkeypatch):
    """What the server's search yields, until a final answer or None."""
    answers = queue.Queue()

    def stream(*arguments, **options):
        while answer := answers.get():
            yield answer
            if answer.final:
                return

    monkeypatch.setattr(Video, "stream", stream)
    monkeypatch.setattr(Video, "index", lambda video: None)
    yield answers
    answers.put(None)


@pytest.fixture
def show(open_page, answers):
    """Opens the example on this answer. What plays then crawls."""

    def show(answer, **options):
        page = open_page(**options)
        page.get_by_role("button", name="Try the example").click()
        drive.wait_for_picture(page)
        drive.crawl(page)
        answers.put(answer)
        page.locator("#results:is([data-state=checking], [data-state=done])").wait_for()
        return page

    return show


@pytest.fixture
def check(answers):
    def check(page, *matches, **fields):
        answers.put(prepared(*matches, check="done", **fields))
        drive.final_answer(page)

    return check


def pending(*matches):
    return prepared(*matches, check="pending", final=False)


def count_seeks(page):
    drive.wait_for_picture(page)
    page.locator("#video").evaluate("video => { window.seeks = 0; video.onseeking = () => seeks++ }")


def exported(page, folder):
    listing = json.loads(drive.saved(page, "JSON", folder)[0].read_text())
    return [(moment["start"], moment["end"]) for moment in listing["moments"]]


def test_each_match_is_a_card_and_a_mark_and_guesses_are_folded_away(show):
    page = show(prepared(*THREE, guesses=GUESSES))
    expect(page.locator("#verdict")).to_have_text("3 matches")
    times = ["0:07 – 0:13", "0:20.2 – 0:20.7", "0:28 – 0:36"]
    assert page.locator(".card .times:visible").all_inner_texts() == times
    track = page.locator("#scrub").bounding_box()
    for mark, (start, end) in zip(page.locator("#marks .mark").all(), sorted(THREE), strict=True):
        box = mark.bounding_box()
        drawn = [pixels / track["width"] * DURATION for pixels in (box["x"] - track["x"], box["width"])]
        assert drawn == pytest.approx([start, end - start], abs=0.1)
    assert drive.segment(page) == [28, 36] and not drive.is_paused(page)

    page.get_by_text("2 guesses").click()
    expect(page.locator("#marks .guess")).to_have_count(2)
    page.get_by_label("Play guess 4").click()
    expect(page.locator(".card[aria-current=true]")).to_contain_text("0:44 – 0:47a guess")


def test_next_and_previous_go_in_order_of_time_from_the_playhead(show):
    page = show(prepared(*THREE, guesses=GUESSES))
    visited = []
    for name in ("Next", "Next", "Previous", "Previous"):
        page.get_by_label(f"{name} match").click()
        visited.append((page.locator("#position").inner_text(), drive.segment(page)[0]))
    assert visited == [("1 of 3", 7), ("2 of 3", 20.2), ("1 of 3", 7), ("3 of 3", 28)]
    page.mouse.click(*drive.point_on_timeline(page, 16 / DURATION))
    page.keyboard.press("n")
    assert 20.2 <= drive.playhead(page) < 20.7
    page.keyboard.press("P")
    assert drive.segment(page) == [7, 13]
    page.get_by_label("Describe the moment").press_sequentially("nan")
    assert drive.segment(page) == [7, 13]


def test_play_all_plays_each_match_once_and_nothing_between(show):
    page = show(prepared((30, 30.5), (7, 7.5), (7.5, 8), (47.5, 48), guesses=[(20, 21)]))
    page.locator("#player").evaluate(
        """player => {
            player.video.pause();
            player.video.playbackRate = 1;
            window.chosen = [];
            player.addEventListener("choose", () => chosen.push(player.segment.start));
        }"""
    )
    (button := page.get_by_role("button", name="Play all")).click()
    page.wait_for_function("chosen.length >= 4")
    expect(button).to_have_attribute("aria-pressed", "false")
    assert page.evaluate("chosen") == [7, 7.5, 30, 47.5] and drive.is_paused(page)
    read = "({ played }) => Array.from({length: played.length}, (_, i) => [played.start(i), played.end(i)])"
    played = page.locator("#video").evaluate(read)
    assert {round(start, 1) for start, _ in played} - {7.5} == {7, 30, 47.5}  # It may seek at 7.5.
    assert not any(start < 20 < end for start, end in played)

    drive.crawl(page)
    for stop in (button.click, lambda: page.get_by_role("slider", name="Timeline").press("Home")):
        page.keyboard.press("a")
        expect(button).to_have_attribute("aria-pressed", "true")
        stop()
        expect(button).to_have_attribute("aria-pressed", "false")


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desk", "phone"])
def test_sixty_matches_leave_the_player_in_view_and_are_all_exported(show, options, tmp_path):
    page = show(prepared(*SIXTY), **options)
    expect(page.locator("#verdict")).to_have_text("60 matches")
    expect(page.locator("#cards .card")).to_have_count(60)
    expect(page.locator("#marks .mark:visible")).to_have_count(60)
    for _ in range(9):
        page.get_by_label("Previous match").click()
    expect(page.locator("#position")).to_have_text("12 of 60")
    for part in ("#video", "#verdict", ".card[aria-current=true]", "#pins [aria-current=true]"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.95)
    assert drive.mean_colour(page.locator(".card[aria-current=true] canvas")).any()
    pins = sorted(pin.bounding_box()["x"] for pin in page.locator("#pins button:visible").all())
    assert len(pins) > 5 and min(b - a for a, b in pairwise(pins)) >= 20
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    drive.export_menu(page)
    assert exported(page, tmp_path) == SIXTY


def test_an_export_holds_a_guess_only_if_it_is_picked(show, tmp_path):
    page = show(prepared(*THREE, guesses=GUESSES))
    drive.unfold_guesses(page)
    page.locator(".card.guess").first.click()
    page.locator(".card").first.click()
    drive.export_menu(page)
    assert exported(page, tmp_path) == THREE
    drive.export_menu(page).last.check()
    assert exported(page, tmp_path) == [*THREE, (1, 3)]
    page.locator(".card.guess").first.click()
    drive.export_menu(page)
    page.get_by_label("All 3 matches").uncheck()
    assert exported(page, tmp_path) == GUESSES


def test_on_a_phone_not_found_is_in_view_and_nothing_plays(show):
    page = show(prepared(guesses=GUESSES), **PHONE)
    expect(page.get_by_text("Not found in this video")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("2 nearest guesses")).to_be_in_viewport()
    expect(page.get_by_role("tab")).to_have_count(3)
    expect(page.locator(":is(.card, .mark, #stepper, #segment):visible")).to_have_count(0)
    assert drive.is_paused(page)


def test_an_answer_plays_while_it_is_checked_and_goes_on_though_another_ranks_higher(show, check):
    page = show(pending(*THREE))
    expect(page.locator("#verdict")).to_have_text("3 matches")
    expect(page.locator("#detail")).to_have_text("Being checked")
    assert 28 <= drive.playhead(page) < 36 and not drive.is_paused(page)
    count_seeks(page)
    check(page, (7, 13), (27, 35))
    expect(page.locator("#verdict")).to_have_text("2 matches")
    expect(page.locator("#detail")).to_have_text("Answered by GMU")
    assert (drive.segment(page), page.evaluate("seeks"), drive.is_paused(page)) == ([27, 35], 0, False)


def test_the_check_leaves_the_choice_and_the_trim(show, check):
    page = show(pending(*THREE))
    page.locator(".card").first.click()
    page.get_by_label("Segment end").press("Shift+ArrowRight")
    count_seeks(page)
    check(page, (28, 36), (6, 12))
    assert (drive.segment(page), page.evaluate("seeks")) == ([7, 14], 0)
    expect(page.locator(".card[aria-current=true] .times")).to_have_text("0:07 – 0:14")


@pytest.mark.parametrize("left", [[(7, 13)], []], ids=["another stays", "none stays"])
def test_a_match_that_the_check_refuses_stops_playing(show, check, left):
    page = show(pending(*THREE))
    check(page, *left, guesses=[(28, 36)])
    assert drive.segment(page) == ([7, 13] if left else None)
    assert 7 <= drive.playhead(page) < 13 if left else drive.is_paused(page)


def test_the_download_of_the_checks_model_shows_while_the_answer_plays(show, check, monkeypatch):
    page = show(pending(*THREE))
    monkeypatch.setattr(Preparation, "latest", {"task": "Downloading a model", "fraction": 0.25})
    expect(page.locator("#status")).to_have_text("Downloading a model: 25%")
    assert not drive.is_paused(page)
    check(page, *THREE)
    expect(page.locator("#status")).not_to_contain_text("Downloading")


def test_an_answer_that_got_no_second_look_says_so(show, answers):
    page = show(prepared((7, 13), check="unavailable"))
    expect(page.locator("#verdict")).to_have_text("1 match")
    expect(page.locator("#detail")).to_contain_text("Unchecked: the model")
    expect(page.locator("#stepper")).to_be_hidden()
    for cut_short in (pending((7, 13)), None):
        answers.put(cut_short)
    drive.search(page, "a cat")
    expect(page.locator("#detail")).to_contain_text("Unchecked: the second look was stopped")
