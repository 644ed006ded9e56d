import os
import queue
import re
import shutil
from contextlib import contextmanager
from unittest import mock

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.page.serving import serving
from app.search.preparation import Preparation
from app.server.settings import Settings
from assets import EXAMPLE_VIDEO
from grounding.library.ranking import LibraryAnswer
from grounding.video import Video
from scrubless import InputError, Library
from tests.app.answers import in_library, prepared
from tests.app.driving import drawn_peak, drawn_span, final_answer, segment, wait_for_pause
from tests.videos import photo

ODD_NAME = os.fsdecode(b"<img src=x onerror=alert(1)> \xff.mp4")


@contextmanager
def served(finder, library, **settings):
    with mock.patch.dict(os.environ), serving(finder, Settings(**settings), library=library) as url:
        yield url


def search_library(page, sentence):
    page.get_by_label("Search all the videos").fill(sentence)
    page.keyboard.press("Enter")
    return best_tile(page)


def best_tile(page):
    page.locator("#finds[data-state=done]").wait_for()
    return page.locator(".tile").first


def test_index_a_folder_then_search_it_and_watch(finder, library_videos, new_tab, tmp_path):
    folder = shutil.copytree(library_videos, tmp_path / "my videos")
    (folder / "cat.mp4").rename(folder / ODD_NAME)
    (folder / "broken.mp4").write_bytes(b"not a video")
    Image.fromarray(photo("astronaut")).save(tmp_path / "astronaut.png")
    with served(finder, tmp_path / "library") as url:
        page = new_tab()
        page.goto(url)
        for path, outcome in (
            (tmp_path / "typo", "There is no folder"),
            (f'"{folder}"', "3 indexed, 1 failed"),
        ):
            page.get_by_label("The path of a folder").fill(str(path))
            page.keyboard.press("Enter")
            page.get_by_text(outcome).wait_for()
        expect(page.locator("#failures")).to_contain_text("broken.mp4")

        tile = search_library(page, "a cat")
        expect(tile.locator(".title")).to_have_text("<img src=x onerror=alert(1)> ?.mp4")
        expect(tile.locator("img")).to_have_js_property("naturalWidth", 256)
        tile.click()
        page.locator("#player").wait_for()
        assert final_answer(page)["query"] == "a cat"
        assert 12.4 / 30 < drawn_peak(page) < 17.6 / 30
        assert drawn_span(page) == pytest.approx([12.4 / 30, 17.6 / 30], abs=0.03)

        page.get_by_role("tab", name="Library").click()
        page.locator(".library #pictureFile").set_input_files(tmp_path / "astronaut.png")
        expect(page.locator(".tile .title").first).to_have_text("space.mp4")
        best_tile(page).click()
        expect(page.locator("#name")).to_have_text("space.mp4")
        expect(page.locator("#player")).to_be_visible()

        shutil.rmtree(folder)
        page.get_by_role("tab", name="Library").click()
        search_library(page, "the price of parking")
        expect(tile).to_contain_text(re.compile("Unplugged.*talk.mp4.*Parking costs"))
        tile.click()
        expect(page.locator("#problem")).to_contain_text("unplugged")
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Forget").click()
        expect(page.locator("#folders li")).to_have_count(0)


def test_every_match_is_a_tile_and_guesses_are_folded_away(finder, new_tab, tmp_path, monkeypatch):
    matches = [(start, start + 0.5) for start in range(14)]
    answers = {"many": prepared(*matches, top=12), "one": prepared((7, 13), guesses=[(1, 3), (30, 33)])}
    monkeypatch.setattr(Library, "search", lambda _, query, top: in_library(EXAMPLE_VIDEO, answers[query]))
    with served(finder, tmp_path / "library") as url:
        page = new_tab()
        page.goto(url)
        for query, heading, tiles in (("many", "14 matches", 14), ("one", "1 match", 1)):
            search_library(page, query)
            expect(page.locator("#heading")).to_have_text(heading)
            expect(page.locator(".tile:visible")).to_have_count(tiles)
        page.get_by_text("2 guesses").click()
        expect(page.locator(".tile.guess:visible img")).to_have_count(2)
        page.close()


def test_the_matches_are_stepped_through_and_played_across_videos(
    finder, planted_video, new_tab, tmp_path, monkeypatch
):
    spans = [(EXAMPLE_VIDEO, (30, 30.5)), (planted_video.path, (13, 13.5)), (EXAMPLE_VIDEO, (7, 7.5))]
    matches = [in_library(video, prepared(span)).matches[0] for video, span in spans]
    answer = LibraryAnswer("a cat", True, matches, matches, "unavailable")
    monkeypatch.setattr(Library, "search", lambda *_, **__: answer)
    monkeypatch.setattr(Library, "cues", lambda *_: [])
    monkeypatch.setattr(Video, "index", lambda video: None)
    monkeypatch.setattr(Video, "stream", lambda *_, **__: [prepared((20, 22), (24, 26))])
    with served(finder, tmp_path / "library") as url:
        page = new_tab()
        page.goto(url)
        search_library(page, "a cat").click()
        expect(page.locator("#note")).to_contain_text("In 2 videos, best first. Unchecked")
        expect(page.locator("#position")).to_have_text("1 of 3")
        expect(page.locator("#position")).to_be_visible()
        page.keyboard.press("n")
        expect(page.locator("#name")).to_have_text("planted.mp4")
        final_answer(page)
        assert (page.locator("#position").inner_text(), segment(page)) == ("2 of 3", [13, 13.5])

        page.locator("#player").evaluate(
            """player => {
                window.played = [];
                player.addEventListener("finish", () => played.push(player.segment.start));
            }"""
        )
        wait_for_pause(page)
        page.get_by_role("tab", name="Library").click()
        page.evaluate("played.length = 0")
        page.locator("#playLibrary").click()
        page.wait_for_function("played.length >= 3")
        expect(page.locator("#playAll")).to_have_attribute("aria-pressed", "false")
        assert page.evaluate("played") == [30, 13, 7]

        final_answer(page)
        page.locator(".card").first.click()
        expect(page.locator("#position")).to_have_text("1 of 2")
        page.close()


def test_a_search_that_waits_for_a_download_says_so(finder, new_tab, tmp_path, monkeypatch):
    answers = queue.Queue()
    monkeypatch.setattr(Library, "search", lambda *_, **__: answers.get(timeout=180))
    monkeypatch.setattr(Preparation, "latest", {"task": "Downloading a model", "fraction": 0.25})
    with served(finder, tmp_path / "library") as url:
        page = new_tab()
        page.goto(url)
        page.get_by_label("Search all the videos").fill("a cat")
        page.keyboard.press("Enter")
        expect(page.locator("#note")).to_have_text("Downloading a model: 25%")
        answers.put(in_library(EXAMPLE_VIDEO, prepared((7, 13))))
        expect(page.locator("#note")).to_have_text("In 1 video, best first.")
        page.close()


def test_visitors_search_the_named_library_and_meet_no_path(finder, library_videos, new_tab, tmp_path):
    library = Library(tmp_path / "library", finder)
    library.index(library_videos / "2024")
    with served(finder, library.path, public=True) as url:
        page, calls = new_tab(), []
        page.on("response", lambda reply: "component_server" in reply.url and calls.append(reply))
        page.goto(url)
        tile = search_library(page, "an astronaut")
        tile.locator("img").wait_for()
        expect(page.locator("#shelf")).to_be_hidden()

        asked = calls[0].request.post_data_json
        asked["data"] |= {"name": "index", "arguments": [str(library_videos)]}
        assert "error" in page.request.post(calls[0].url, data=asked).json()
        assert [one.videos for one in library.folders()] == [1]

        tile.click()
        assert final_answer(page)["found"]
        (library.path / "scrubless-library.json").write_text("{")
        page.get_by_role("tab", name="Library").click()
        expect(page.locator("#problem")).to_contain_text("went wrong on the server")
        assert not [reply.text() for reply in list(calls) if tmp_path.parent.name in reply.text()]


def test_a_public_server_has_no_library_but_the_one_named(finder, new_tab, tmp_path):
    with pytest.raises(InputError, match="no library at"), served(finder, tmp_path, public=True):
        pass
    with served(finder, None, public=True) as url:
        page = new_tab()
        page.goto(url)
        expect(page.get_by_role("tab")).to_have_text(["Search", "Inspect"])
        page.close()  # It may still be loading, and the server is about to stop.
