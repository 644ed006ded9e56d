"""Several visitors, other programs, and the server's own process."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from tests.app import driving as drive
from tests.processes import until
from tests.videos import SIZE, write_video

ROOT = Path(__file__).parents[3]


def open_example(page):
    """Returns a function that calls the server's actions as this visitor."""
    with page.expect_request("**/component_server/") as request:
        page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)

    def call(name, *arguments):
        body = request.value.post_data_json
        body["data"] |= {"name": name, "arguments": arguments}
        return page.request.post(request.value.url, data=body).json()

    return call


def test_one_visitors_long_job_neither_blocks_nor_mixes_with_anothers(open_page, planted_video, tmp_path):
    colours = np.random.default_rng(0).integers(0, 255, (3000, 1, 1, 3), np.uint8)
    scenes = ((np.tile(colour, (SIZE[1], SIZE[0], 1)), 1) for colour in colours)
    first, second = open_page(), open_page()
    first.set_input_files("#videoFile", write_video(tmp_path / "long.mp4", scenes, fps=1))
    first.get_by_label("Describe the moment").fill("a red wall")
    first.keyboard.press("Enter")
    expect(first.locator("#status")).to_contain_text("Indexing")

    second.set_input_files("#videoFile", planted_video.path)
    best = drive.search(second, planted_video.query)["moments"][0]
    assert [best["start"], best["end"]] == pytest.approx([planted_video.start, planted_video.end], abs=1)
    expect(first.locator("#verdict")).to_have_text(re.compile("so far|Nothing yet"))
    assert first.locator("#player").evaluate("player => player.answer.query") == "a red wall"

    first.get_by_role("button", name="Pause indexing").click()
    expect(first.locator("#status")).to_contain_text("Paused")
    expect(first.locator("#detail")).to_contain_text("from part of the video")
    paused_at = first.locator("#progress").get_attribute("value")
    first.get_by_role("button", name="Resume indexing").click()
    expect(first.locator("#progress")).not_to_have_attribute("value", paused_at)
    assert first.locator("#progress").evaluate("bar => bar.value") > float(paused_at)


def test_a_visit_survives_a_dropped_connection_and_ends_with_its_tab(open_page, new_tab):
    page = open_page()
    call = open_example(page)
    call("close")  # What the server does when the connection drops.
    best = drive.search(page, "a rocket on the launch pad")["moments"][0]
    assert 28 < (best["start"] + best["end"]) / 2 < 36

    playing = "video => video.readyState > 2 && video.currentSrc"
    url = page.wait_for_function(playing, arg=page.locator("#video").element_handle()).json_value()
    other = new_tab()
    assert other.request.get(url, headers={"Range": "bytes=0-9"}).status == 206
    page.close()
    until(lambda: other.request.head(url).status == 404)


def test_a_visitor_cannot_name_a_file_on_the_server(open_page, server, planted_video):
    page = open_page()
    call = open_example(page)
    path = str(planted_video.path)
    for action in [("open", path, None), ("open", None, path), ("subtitles", path)]:
        assert "not uploaded" in call(*action)["error"]
    assert "not uploaded" in call("search", 9, {"picture": path}, "Auto")["error"]
    assert "no model called" in call("search", 9, {"text": "a cat"}, path)["error"]
    assert page.request.get(f"{server}gradio_api/file={path}").status == 404
    assert page.request.get(f"{server}scrubless/page/serving.py").status == 404


def test_the_search_endpoint_answers_a_client(server, planted_video):
    client = Client(server, verbose=False, analytics_enabled=False)
    answer = client.predict(handle_file(planted_video.path), planted_video.query, top=2, api_name="/search")
    best = answer["matches"][0]
    assert answer["moments"][0] == best and len(answer["moments"]) <= 2
    assert [best["start"], best["end"]] == pytest.approx([planted_video.start, planted_video.end], abs=1)
    with pytest.raises(AppError, match="query is empty"):
        client.predict(handle_file(planted_video.path), " ", api_name="/search")
    client.close()


def test_app_py_serves_a_checkpoint_on_localhost_and_cleans_up(new_tab, planted_video, tmp_path, own_cache):
    checkpoint = shutil.copy(ROOT / "grounding/checkpoints/gmu.safetensors", tmp_path / "mine.safetensors")
    uploads = own_cache / "servers"
    before = set(uploads.rglob("*.mp4"))
    command = [sys.executable, ROOT / "app.py", "--model", checkpoint]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            sockets = psutil.Process(process.pid).net_connections()
            assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
            page = new_tab()
            page.goto(url)
            assert page.evaluate("gradio_config.analytics_enabled") is False
            page.set_input_files("#videoFile", planted_video.path)
            expect(page.get_by_role("radio", name="mine.safetensors")).to_be_checked()
            assert drive.search(page, planted_video.query)["found"]
            assert set(uploads.rglob("*.mp4")) - before
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not set(uploads.rglob("*.mp4")) - before


def test_the_server_stops_without_waiting_for_a_download():
    script = """
import threading, app.cli, app.commands.serve
app.commands.serve.prepare = lambda finder: None
app.commands.serve.Preparation.latest = {"task": "Downloading a model", "fraction": 0.25}
threading.Thread(target=threading.Event().wait).start()
app.cli.main(["serve"])
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) as process:
        try:
            assert b"Scrubless is at" in process.stdout.readline()
            process.terminate()
            assert process.wait(120) == 0
        finally:
            process.kill()
