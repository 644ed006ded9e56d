"""The Search tab in Chromium, with the real models behind it."""

import io
import re

import av
import numpy as np
import pytest
import skimage
from PIL import Image
from playwright.sync_api import expect

from assets import EXAMPLE_SUBTITLES, EXAMPLE_VIDEO
from extractors.text.subtitles.files import read_subtitles
from tests.app import driving as drive
from tests.videos import SIZE

DURATION = 48
CAT, ROCKET = (7, 13), (28, 36)
PARKING_LINE = (13.7, 18.8)
MARKUP = "<img src=x onerror=window.hacked=1> ${window.hacked=1} {{value}}"


def file(name, content, kind="application/octet-stream"):
    return {"name": name, "mimeType": kind, "buffer": content}


def upload_example(page):
    page.set_input_files("#videoFile", [EXAMPLE_VIDEO, EXAMPLE_SUBTITLES])
    expect(page.locator("#transcript")).to_be_visible()


def assert_playing_inside(page, span, slack=1):
    start, end = span
    assert start - slack <= drive.playhead(page) <= end + slack
    assert page.locator("#video").evaluate("video => video.played.length > 0 || !video.paused")


@pytest.mark.parametrize("suffix", [".mp4", ".ts"], ids=["as it is", "converted for the browser"])
def test_a_sentence_plays_the_planted_moment_under_the_heatmaps_peak(
    open_page, planted_video, tmp_path, suffix
):
    path = tmp_path / f"upload{suffix}"
    with av.open(planted_video.path) as source, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    page = open_page()
    page.set_input_files("#videoFile", path)
    drive.search(page, planted_video.query)
    start, end, duration = planted_video.start, planted_video.end, planted_video.duration
    assert start < drive.drawn_peak(page) * duration < end
    assert np.multiply(drive.drawn_span(page), duration) == pytest.approx([start, end], abs=1)
    expect(page.locator("#video")).to_have_js_property("videoWidth", SIZE[0])
    page.locator("#video").evaluate("video => { video.playbackRate = 4 }")
    drive.wait_for_pause(page)
    assert start < drive.playhead(page) < end + 0.5


def test_the_example_and_its_suggestions_take_one_click_each(open_page):
    page = open_page()
    page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)
    assert_playing_inside(page, CAT)
    page.get_by_role("button", name="the price of parking").click()
    drive.final_answer(page)
    assert_playing_inside(page, PARKING_LINE)


def test_what_is_not_there_is_only_guessed_at_under_a_cold_heatmap(open_page):
    page = open_page()
    upload_example(page)
    drive.search(page, "a rocket on the launch pad")
    hot = drive.drawn_heat(page).max()
    red, _, blue = drive.mean_colour(page.locator(".card[aria-current=true] canvas"))
    assert blue > red + 20  # The card shows the dusk sky.

    assert not drive.search(page, "a dog jumps into the lake")["found"]
    expect(page.locator("#verdict")).to_have_text("Not found in this video")
    expect(page.locator("#guesses")).to_contain_text("nearest guess")
    expect(page.locator("#segment")).to_be_hidden()
    assert drive.is_paused(page)
    assert drive.drawn_heat(page).max() < 0.45 < hot


def test_a_spoken_video_without_subtitles_goes_to_the_line(open_page):
    page = open_page()
    page.set_input_files("#videoFile", EXAMPLE_VIDEO)
    drive.search(page, "how much does parking cost")
    assert_playing_inside(page, PARKING_LINE)
    expect(page.locator(".card q").first).to_contain_text("parking")
    assert PARKING_LINE[0] - 1 < drive.drawn_peak(page, "#said") * DURATION < PARKING_LINE[1] + 1

    with page.expect_download() as download:
        page.get_by_role("button", name="Transcript").click()
    assert download.value.suggested_filename == "example.srt"
    assert any("parking" in cue.text for cue in read_subtitles(download.value.path()))


def test_a_picture_or_the_paused_frame_is_a_query_and_the_menu_picks_the_model(open_page):
    page = open_page()
    upload_example(page)
    picture = io.BytesIO()
    Image.fromarray(np.fliplr(skimage.data.rocket())).save(picture, "JPEG")
    page.set_input_files("#pictureFile", file("pad.jpg", picture.getvalue(), "image/jpeg"))
    drive.final_answer(page)
    assert_playing_inside(page, ROCKET)

    page.locator("#video").evaluate("video => video.pause()")
    page.mouse.click(*drive.point_on_timeline(page, 8 / DURATION))
    drive.wait_for_picture(page)
    page.get_by_label("Search by this frame").click()
    expect(page.locator(".card[aria-current=true] .times")).to_have_text(re.compile("^0:0[678]"))

    page.get_by_role("switch", name="Where in the frame").click()
    expect(page.locator("#grid")).to_be_visible()

    drive.search(page, "a cup of coffee")
    for model in ("PEARL", "GMU"):
        page.get_by_role("radio", name=model).check()
        expect(page.locator("#detail")).to_contain_text(f"by {model}")


def test_markup_in_a_name_a_cue_or_a_query_stays_text(open_page):
    page = open_page()
    cue = "cat ${window.hacked=1} 1 < 2 & <3"
    subtitles = f"1\n00:00:00,000 --> 00:00:48,000\n{cue}\n".encode()
    video = file(f"{MARKUP}.mp4", EXAMPLE_VIDEO.read_bytes(), "video/mp4")
    page.set_input_files("#videoFile", [video, file("cat.srt", subtitles)])
    expect(page.locator("#caption")).to_have_text(cue)
    expect(page.locator("#name")).to_have_text(f"{MARKUP}.mp4")
    assert drive.search(page, f"cat {MARKUP}")["query"] == f"cat {MARKUP}"
    drive.search(page, cue)
    expect(page.locator(".card q").first).to_have_text(cue)
    assert page.evaluate("window.hacked") is None


def test_each_mistake_gets_one_sentence_and_the_page_carries_on(open_page):
    page = open_page(viewport={"width": 380, "height": 740})

    def assert_told(*words):
        for word in words:
            expect(page.get_by_role("alert")).to_contain_text(word)
        assert re.fullmatch(r"[^\n/]+\.", page.get_by_role("alert").inner_text())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380

    bad_videos = [
        ("empty.mp4", b"", "is empty"),
        ("notes.mp4", b"not a video", "not a video"),
        ("cut.mp4", EXAMPLE_VIDEO.read_bytes()[:300], "choose"),
        ("huge.mp4", bytes(2_100_000), "limit of 0.002 GB"),
        ("early.srt", EXAMPLE_SUBTITLES.read_bytes(), "add the video first"),
    ]
    for name, content, cause in bad_videos:
        page.set_input_files("#videoFile", file(name, content))
        assert_told(name, cause)

    upload_example(page)
    page.set_input_files("#subtitleFile", file("shopping.srt", b"eggs and milk"))
    assert_told("shopping.srt")
    page.set_input_files("#pictureFile", file("broken.png", b"no picture", "image/png"))
    assert_told("broken.png", "cannot be read")
    page.get_by_role("button", name="Find").click()
    assert_told("broken.png")
    for wordless in (" ", "???"):
        page.get_by_label("Dismiss").click()
        page.get_by_label("Describe the moment").fill(wordless)
        page.keyboard.press("Enter")
        assert_told("empty, or has no words")
    drive.search(page, "a cat")
    assert_playing_inside(page, CAT)
