"""What is over a limit is refused with its cause, and a bad file costs one request."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from app.server import storage
from app.server.uploads import uploaded
from benchmarks.robustness.visitors import write_video
from benchmarks.robustness.visitors_client import RefusedError, Visitor
from extractors.media import frames, probe
from extractors.runtime.worker import run_isolated
from grounding.video import Video
from tests.app.server.decoders import crash, hang
from tests.processes import until

LIMITS = {"upload_gb": 0.01, "hours": 0.01, "side": 320, "subtitle_mb": 0.001, "query_characters": 1200}


@pytest.fixture(scope="module")
def strict(public_server):
    with public_server(**LIMITS, visitors=2, queue=2) as url:
        yield url


@pytest.fixture
def visitors(strict):
    """Three, who leave when the test ends."""
    three = [Visitor(strict) for _ in range(3)]
    yield three
    for visitor in three:
        visitor.call("close")


@pytest.fixture
def client(strict):
    client = Client(strict, verbose=False, analytics_enabled=False)
    yield client
    client.close()


@pytest.fixture(scope="module")
def excessive(tmp_path_factory):
    """By the words of their refusals. Each is large enough for the page to measure it before sending."""
    folder, files = tmp_path_factory.mktemp("excessive"), {}
    for words, seconds, width, megabytes in (
        ("limit of 0.01 GB", 1, 64, 11),
        ("limit of 0.01 hours", 40, 64, 6),
        ("is 322×64, over this server's limit of 320 pixels", 1, 322, 6),
    ):
        pictures = [np.zeros((64, width, 3), np.uint8)] * seconds
        files[words] = write_video(folder / f"{len(files)}.mp4", pictures, (width, 64), 1)
        with files[words].open("ab") as file:
            file.write((megabytes * 10**6).to_bytes(4, "big") + b"free" + bytes(megabytes * 10**6 - 8))
    return files


def test_the_page_refuses_a_video_before_it_is_sent(strict, excessive, new_tab):
    page, sent = new_tab(), []
    page.on("request", lambda request: sent.append(request.url))
    # The page gives up measuring after a moment, which a busy machine may need.
    script = Path(storage.__file__).with_name("upload.js").read_text("utf-8")
    patient = script.replace("MEASURING_MILLISECONDS = ", "MEASURING_MILLISECONDS = 50 * ")
    page.route("**/upload.js", lambda route: route.fulfill(body=patient, content_type="text/javascript"))
    page.goto(strict)
    for words, file in excessive.items():
        page.set_input_files("#videoFile", file)
        expect(page.get_by_role("alert")).to_contain_text(words)
    assert not [url for url in sent if url.endswith("/upload")]


def test_the_server_refuses_it_when_it_is_sent_anyway(visitors, client, excessive):
    for words, file in excessive.items():
        with pytest.raises(RefusedError, match=words):
            visitors[0].open(file)
        with pytest.raises(ValueError, match=f"{words}|exceeds the maximum file size"):
            client.predict(handle_file(file), "a cat", api_name="/search")

    def undeclared():
        yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\n'
        yield bytes(10_100_000) + b"\r\n--x--\r\n"

    before, form = storage.folders(storage.UPLOADS), {"Content-Type": "multipart/form-data; boundary=x"}
    assert "0.01 GB" in visitors[0].http.post("gradio_api/upload", content=undeclared(), headers=form).text
    assert storage.folders(storage.UPLOADS) == before
    assert visitors[0].http.post("gradio_api/queue/join", json={"data": ["x" * 10**6]}).status_code == 400


def test_an_upload_that_stalls_is_given_up(visitors, monkeypatch):
    def stalling():
        yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\nthe start'
        until(arriving)
        until(lambda: not arriving())

    def arriving():
        return list((storage.root() / storage.MADE).glob("*/tmp*"))

    monkeypatch.setattr("app.server.receiving.STALLED_SECONDS", 2)
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert (
        "one whole file" in visitors[0].http.post("gradio_api/upload", content=stalling(), headers=form).text
    )


def test_the_limits_on_queries_and_subtitles_are_the_operators(visitors, client, planted_video, tmp_path):
    (subtitles := tmp_path / "long.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n" + "word " * 300)
    with pytest.raises(RefusedError, match=r"long.srt is over the limit of 0.001 MB"):
        visitors[0].open(planted_video.path, subtitles)
    visitors[0].open(planted_video.path)
    assert visitors[0].search("cat " * 300)["moments"]
    with pytest.raises(RefusedError, match="shorten it to 1,200"):
        visitors[0].search("cat " * 301)
    with pytest.raises(AppError, match="shorten it to 1,200"):
        client.predict(handle_file(planted_video.path), "cat " * 301, api_name="/search")


def test_a_full_server_turns_visitors_away_until_one_is_idle(visitors, client, planted_video, monkeypatch):
    first, second, third = visitors
    for visitor in (first, second, second):
        visitor.open(planted_video.path)
    with pytest.raises(RefusedError, match="2 videos open"):
        third.open(planted_video.path)
    with pytest.raises(AppError, match="2 videos open"):
        client.predict(handle_file(planted_video.path), "a cat", api_name="/search")

    monkeypatch.setattr("app.server.gate.IDLE_SECONDS", 0)
    third.open(planted_video.path)
    second.listen()
    with pytest.raises(RefusedError, match="No video is open"):
        first.listen()


def test_a_full_queue_refuses_at_once(visitors, client, planted_video, monkeypatch):
    begun, go_on, stream = [], Event(), Video.stream

    def held(video, query, **options):
        begun.append(query)
        go_on.wait(120)
        return stream(video, query, **options)

    monkeypatch.setattr(Video, "stream", held)
    visitor = visitors[0]
    visitor.open(planted_video.path)
    with ExitStack() as stack:
        stack.callback(go_on.set)
        for ticket in (0.25, 0.5):
            visitor.call("search", ticket, {"text": "a cat"}, "Auto")
        until(lambda: len(begun) == 2)
        with pytest.raises(RefusedError, match="2 requests waiting"):
            visitor.search("a rocket")
        with pytest.raises(AppError, match="2 requests waiting"):
            client.predict(handle_file(planted_video.path), "a cat", api_name="/search")

    def answers():
        try:
            return visitor.search(planted_video.query)["found"]
        except RefusedError:
            return False

    until(answers)


def test_old_uploads_make_room_unless_they_are_open(public_server, planted_video, monkeypatch):
    storage.expire(0)
    with public_server(storage_gb=2.5 * planted_video.path.stat().st_size / 1e9) as url:
        visitor = Visitor(url)
        visitor.open(planted_video.path)
        unused = uploaded(visitor.upload(planted_video.path))
        with pytest.raises(RefusedError, match="no room"):
            visitor.upload(planted_video.path)
        monkeypatch.setattr("app.server.gate.IDLE_SECONDS", 0)
        visitor.upload(planted_video.path)
        assert not unused.exists() and visitor.search(planted_video.query)["found"]


@pytest.mark.parametrize(
    ("module", "step", "fault"),
    [(probe, "_probe", crash), (probe, "_probe", hang), (frames, "read_timeline", crash)],
)
def test_a_decoder_that_crashes_or_hangs_fails_one_request(
    visitors, planted_video, tmp_path, monkeypatch, module, step, fault
):
    bystander, sender, _ = visitors
    bystander.open(planted_video.path)
    bystander.search("a rocket")
    file = write_video(tmp_path / "bad.mp4", np.random.randint(0, 255, (3, 64, 64, 3), np.uint8), (64, 64), 1)
    with monkeypatch.context() as patch:
        patch.setattr(module, step, fault)
        if fault is hang:
            patch.setattr(module, "run_isolated", partial(run_isolated, timeout=1))
        with pytest.raises(RefusedError, match=r"^bad.mp4 is damaged"):
            sender.open(file)
            sender.search("a cat")
    assert bystander.search(planted_video.query)["found"]
    sender.open(planted_video.path)
    assert sender.search(planted_video.query)["found"]
