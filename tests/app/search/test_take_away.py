"""Trimming, saving and choosing tracks on the page."""

import csv
import re
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

from assets import EXAMPLE_VIDEO
from extractors.errors import ModelError
from extractors.media.probe import probe
from extractors.text.speech.whisper import Whisper
from grounding.video import Video
from tests.app import driving as drive
from tests.app.answers import prepared
from tests.app.driving import saved
from tests.clock_videos import beeps, read_clock, shown, write_bilingual, write_clock_video
from tests.processes import until

NAME = "-it's «動画» & 100%"
ON_SCREEN = """async video => {
    while (video.seeking || video.readyState < 2) await new Promise(go => setTimeout(go, 20));
    const canvas = new OffscreenCanvas(32, 24).getContext("2d");
    canvas.drawImage(video, 0, 0, 32, 24);
    return [...canvas.getImageData(0, 0, 32, 24).data];
}"""


def assert_on_screen(page, seconds):
    video = page.locator("#video")
    until(lambda: read_clock(np.reshape(video.evaluate(ON_SCREEN), (24, 32, 4))) == seconds)


def open_clock_video(page, path):
    """Nothing can be found in bars, so it takes the first guess."""
    page.set_input_files("#videoFile", path)
    drive.search(page, "black and white bars")
    drive.unfold_guesses(page)
    page.locator(".card").first.click()


def set_edges(page, **edges):
    for edge, text in edges.items():
        page.get_by_label(edge.capitalize(), exact=True).fill(text)
        page.keyboard.press("Enter")


def test_the_frames_at_the_handles_are_the_clips_first_and_last(open_page, tmp_path):
    page, numbers = open_page(), [*range(12), 15, 16, 22, *range(30, 40)]
    source = write_clock_video(tmp_path / f"{NAME}.mkv", numbers=numbers, video_options={"bf": "0"})
    open_clock_video(page, source)
    set_edges(page, start="0", end="0:03.2")
    set_edges(page, start="1.0")
    for _ in range(2):
        page.get_by_label("Start a frame later").click()
    expect(page.get_by_label("Start", exact=True)).to_have_value("0:01.50")
    assert_on_screen(page, 1.5)
    page.get_by_label("Segment end").press("ArrowLeft")
    expect(page.get_by_label("End", exact=True)).to_have_value("0:03.10")
    assert_on_screen(page, 3.0)

    clip, url = saved(page, "Download the clip", tmp_path)
    assert clip.name == f"{NAME} 0.02-0.03.mp4"
    assert shown(clip)[1].tolist() == [1.5, 1.6, 2.2, 3.0]

    page.get_by_label("Padding").select_option("0.5")
    page.get_by_role("button", name="Preview 2.6 s").click()
    drive.wait_for_pause(page)
    assert_on_screen(page, 3.5)
    gif, _ = saved(page, "Download a GIF", tmp_path)
    assert shown(gif)[1][[0, -1]].tolist() == [1.0, 3.5]
    until(lambda: page.request.get(url).status == 404)


def test_the_matches_are_saved_as_trimmed_and_go_with_the_visit(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(Video, "stream", lambda *_, **__: [prepared((7, 13), (20, 22), (30, 33))])
    page = open_page()
    page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)
    drive.drag_handle(page, page.get_by_label("Segment end"), 10 / 48)
    expect(page.locator(".card").first).to_contain_text("– 0:10")

    drive.export_menu(page).last.uncheck()
    table, _ = saved(page, "CSV", tmp_path)
    ends = [float(row["end"]) for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())]
    assert ends == pytest.approx([10, 22], abs=0.1)

    drive.export_menu(page)
    timeline, url = saved(page, "Final Cut XML", tmp_path)
    assert "<pathurl>" in timeline.read_text()
    assert page.request.get(url).ok
    page.set_input_files("#videoFile", write_clock_video(tmp_path / "next.mp4"))
    until(lambda: page.request.get(url).status == 404)


def test_the_chosen_tracks_are_shown_played_and_saved(open_page, tmp_path):
    page = open_page()
    open_clock_video(page, write_bilingual(tmp_path / "film.mkv"))
    page.get_by_text("Tracks", exact=True).click()
    page.get_by_label("Subtitles", exact=True).select_option(label="Track 2: French")
    expect(page.locator(".card q").first).to_have_text("Bonjour")
    page.get_by_label("Shift the subtitles").fill("-2")
    page.keyboard.press("Enter")
    expect(page.locator("#video")).to_have_attribute("src", re.compile("media"))
    first_copy = page.locator("#video").evaluate("video => video.src")
    page.get_by_label("Sound", exact=True).select_option(label="Track 2: French")
    expect(page.locator("#video")).not_to_have_js_property("src", first_copy)
    expect(page.locator("#video")).to_have_attribute("src", re.compile("media"))
    (copy := tmp_path / "copy.mp4").write_bytes(
        page.request.get(page.locator("#video").evaluate("v => v.src")).body()
    )
    assert beeps(probe(copy)) == pytest.approx([3], abs=0.05)

    drive.search(page, "bonjour")
    assert re.search(r"00:00:01,0\d\d --> .*\nBonjour", saved(page, "Transcript", tmp_path)[0].read_text())
    drive.unfold_guesses(page)
    page.locator(".card").first.click()
    set_edges(page, start="0", end="4")
    assert beeps(probe(saved(page, "Download the clip", tmp_path)[0])) == pytest.approx([3], abs=0.05)


def test_tracks_chosen_while_the_server_is_slow_all_take_effect(open_page, tmp_path, monkeypatch):
    page, replies = open_page(), threading.Semaphore(0)
    open_clock_video(page, write_bilingual(tmp_path / "film.mkv"))
    set_subtitles = Video.set_subtitles

    def slowly(*arguments, **options):
        assert replies.acquire(timeout=180)
        set_subtitles(*arguments, **options)

    monkeypatch.setattr(Video, "set_subtitles", slowly)
    page.get_by_text("Tracks", exact=True).click()
    page.get_by_label("Subtitles", exact=True).select_option(label="Track 2: French")
    (shift := page.get_by_label("Shift the subtitles")).fill("-2")
    replies.release()
    expect(page.locator(".card q").first).to_have_text("Bonjour")
    expect(shift).to_have_value("-2")  # The reply came in the middle of typing.

    page.keyboard.press("Enter")
    page.get_by_label("Sound", exact=True).select_option(label="Track 2: French")
    replies.release()
    drive.search(page, "bonjour")
    assert re.search(r"00:00:01,0\d\d --> .*\nBonjour", saved(page, "Transcript", tmp_path)[0].read_text())
    expect(shift).to_have_value("-2")
    expect(page.get_by_label("Sound", exact=True)).to_have_value("2")


def test_without_whisper_the_picture_still_answers_and_the_page_says_why(open_page, monkeypatch):
    def offline(*arguments):
        raise ModelError("Whisper cannot be downloaded: connect to the internet.")

    monkeypatch.setattr(Whisper, "transcribe", offline)
    page = open_page()
    page.set_input_files("#videoFile", EXAMPLE_VIDEO)
    page.get_by_label("Describe the moment").fill("a cat")
    page.keyboard.press("Enter")
    page.locator("#results[data-state=done]").wait_for()
    expect(page.locator(".card").first).to_contain_text(re.compile("0:0[678] – 0:1[234]"))
    expect(page.get_by_role("alert")).to_contain_text("Whisper cannot be downloaded")
    expect(page.locator("#detail")).to_contain_text("from the picture alone")
