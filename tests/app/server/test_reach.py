"""What a visitor, or another site's page, can and cannot reach."""

import struct
from concurrent.futures import ThreadPoolExecutor

import av
import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError, AuthenticationError
from playwright.sync_api import expect

from app.server import storage
from app.server.routes import share
from app.server.settings import Limits, Settings
from app.server.uploads import uploaded
from benchmarks.robustness.visitors import Log, visit
from benchmarks.robustness.visitors_client import RefusedError, Visitor
from extractors.errors import InputError
from tests.app import driving as drive


def test_any_host_but_this_computer_is_public_and_a_space_is_set_by_variables(monkeypatch):
    assert not any(Settings.read(host=host).public for host in (None, "localhost", "127.0.0.2", "[::1]"))
    assert all(
        Settings.read(host=host).public for host in ("0.0.0.0", "[::]", "192.0.2.1", "localhost.example")
    )
    for name, value in {
        "SPACE_ID": "a/b",
        "SCRUBLESS_PASSWORD": "word",
        "SCRUBLESS_MAX_HOURS": "1.5",
    }.items():
        monkeypatch.setenv(name, value)
    assert Settings.read(queue=3) == Settings("0.0.0.0", None, True, "word", Limits(hours=1.5, queue=3))
    assert "word" not in repr(Settings.read())
    for bad in ("0", "-1", "nan", "long"):
        monkeypatch.setenv("SCRUBLESS_MAX_HOURS", bad)
        with pytest.raises(InputError, match="SCRUBLESS_MAX_HOURS"):
            Settings.read()


def test_visitors_at_once_each_get_their_own_answers(public, tmp_path):
    log = Log()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda serial: visit(public, serial, tmp_path, log, (0, 0)), range(3)))
    assert (len(log.searches), log.mixed_up, log.misplaced) == (12, [], 0)


def test_neither_a_session_hash_nor_the_same_file_leads_to_anothers_visit(public, planted_video):
    first, second = Visitor(public), Visitor(public)
    first.open(planted_video.path)
    second.session_hash = first.session_hash
    with pytest.raises(RefusedError, match="No video is open"):
        second.listen()
    second.call("close")
    assert first.search(planted_video.query)["found"]

    mine, theirs = (uploaded(visitor.upload(planted_video.path)) for visitor in (first, second))
    assert list(mine.parent.iterdir()) == [mine] and not theirs.is_relative_to(mine.parent)
    with pytest.raises(RefusedError, match="not uploaded"):
        second.call("open", str(mine), None)


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ('Wow! "Live": 猫? <b> $5.mp4', 'Wow! "Live": 猫? <b> $5.mp4'),
        ("../../.hidden.mp4", "hidden.mp4"),
        ("..", "file"),
        ("a\x7fb.mp4", "ab.mp4"),
        (300 * "a" + ".mp4", 196 * "a" + ".mp4"),
    ],
)
def test_an_upload_keeps_the_name_that_exports_give_but_chooses_no_folder(public, sent, stored):
    (handle,) = Visitor(public).http.post("gradio_api/upload", files={"files": (sent, b"x")}).json()
    assert uploaded(handle).name == stored
    assert uploaded(handle).parents[1] == storage.root() / storage.UPLOADS


def test_gradios_routes_serve_no_file_and_fetch_no_address(public, other_site, planted_video):
    visitor = Visitor(public)
    path = uploaded(visitor.upload(planted_video.path))
    routes = [
        f"gradio_api/{route}{place}"
        for route in ("file=", "file/", "proxy=")
        for place in (path, other_site.url)
    ]
    routes += [
        "?deep_link=x",
        "gradio_api/deep_link",
        "gradio_api/runs",
        "monitoring",
        "gradio_api/vibe-code",
    ]
    routes += ["static/..%2F..%2F..%2Froutes.py", "scrubless/..%2Fscrubless.py"]
    assert {
        route: status for route in routes if (status := visitor.http.get(route).status_code) not in (403, 404)
    } == {}
    assert visitor.http.post("gradio_api/run/search", json={"data": []}).status_code == 404

    client = Client(public, verbose=False, analytics_enabled=False)
    for video in (handle_file(f"{other_site.url}a.mp4"), {"path": str(path)}, str(planted_video.path)):
        with pytest.raises(AppError, match="not uploaded"):
            client.predict(video, "a cat", api_name="/search")
    client.close()
    assert not other_site.asked


def movie_that_refers_to(target):
    """The MP4 at `target` with its frames blanked, and an alias that says to read them from that file."""
    data = bytearray(target.read_bytes())
    index = data.rindex(b"moov") - 4
    frames = data.index(b"mdat") + 4
    data[frames:index] = bytes(index - frames)
    name = bytes(target) + bytes(len(bytes(target)) % 2)
    record = bytes(154) + struct.pack(">HH", 2, len(name)) + name + b"\xff\xff\0\0"
    entry = data.index(b"url ", index) - 4
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = data.index(box, index) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + len(record) - 4)
    data[entry : entry + 12] = struct.pack(">I", 8 + len(record)) + b"alis" + record
    return bytes(data)


def test_a_file_that_points_at_another_is_refused(public, other_site, planted_video, tmp_path):
    movie = tmp_path / "alias.mov"
    movie.write_bytes(movie_that_refers_to(planted_video.path))
    with av.open(str(movie), options={"enable_drefs": "1", "use_absolute_path": "1"}) as followed:
        assert next(followed.decode(video=0)).to_ndarray().any()  # A trusting reader does get the picture.

    pointers = [(".mov", movie.read_bytes()), (".idx", b"# VobSub index file, v7\nid: en, index: 0\n")]
    for place in (planted_video.path, f"{other_site.url}a.mp4"):
        dash = f"""<MPD xmlns="urn:mpeg:dash:schema:mpd:2011"
            profiles="urn:mpeg:dash:profile:isoff-on-demand:2011">
            <Period><AdaptationSet contentType="video"><Representation id="0" mimeType="video/mp4">
            <BaseURL>{place}</BaseURL></Representation></AdaptationSet></Period></MPD>"""
        hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:30\n#EXTINF:30,\n{place}\n#EXT-X-ENDLIST\n"
        concat = f"ffconcat version 1.0\nfile '{place}'\n"
        pointers += [(".mpd", dash.encode()), (".m3u8", hls.encode()), (".ffconcat", concat.encode())]
    visitor = Visitor(public)
    for suffix, content in pointers:
        for file in (tmp_path / f"pointer{suffix}", tmp_path / "pointer.mp4"):
            file.write_bytes(content)
            with pytest.raises(RefusedError, match=rf"^{file.name} is (not a video|damaged)"):
                visitor.open(file)
    assert not other_site.asked


def test_a_picture_that_is_a_program_is_not_run(public, planted_video, tmp_path):
    (picture := tmp_path / "cat.png").write_text(
        "%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n%%EndComments\n"
    )
    visitor = Visitor(public)
    visitor.open(planted_video.path)
    with pytest.raises(
        RefusedError, match=r"^cat.png cannot be read as an image \(cannot identify image file 'cat"
    ):
        visitor.search(picture)


def test_a_private_server_answers_no_other_site_name_or_proxy(server, other_site, new_tab):
    with httpx.Client(base_url=server, trust_env=False) as http:
        assert http.get("config").status_code == 200
        for header in (
            {"Host": "site.example"},
            {"X-Forwarded-For": "192.0.2.1"},
            {"Origin": other_site.url[:-1]},
        ):
            assert http.get("config", headers=header).status_code == 403

    page = new_tab()
    page.goto(other_site.url)
    upload = """url => {
        const body = new FormData();
        body.append("files", new File(["x"], "x.mp4"));
        return fetch(`${url}gradio_api/upload`, { method: "POST", body }).then(reply => reply.status);
    }"""
    assert page.evaluate(upload, server) == 403
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.evaluate(
            "src => document.body.append(Object.assign(document.createElement('iframe'), { src }))", server
        )
    page.goto(server)
    assert page.evaluate(upload, server) == 200
    other_site.asked.clear()


def test_a_public_server_answers_its_own_page_under_any_name_and_no_other(public):
    def status(**headers):
        return httpx.get(f"{public}config", headers=headers, trust_env=False).status_code

    assert status(host="site.example:81", origin="http://site.example:81") == 200
    assert status(origin="https://site.example", **{"x-forwarded-host": "site.example"}) == 200
    assert status(host="site.example", origin="http://other.example") == status(origin="null") == 403


def test_a_password_stands_before_the_page_the_media_and_the_api(public_server, new_tab, planted_video):
    with public_server(password="sésame &=") as url:
        page = new_tab()
        page.goto(url)
        for word in ("wrong", "sésame &="):
            page.get_by_label("password").fill(word)
            page.keyboard.press("Enter")
            if word == "wrong":
                expect(page.get_by_role("alert")).to_have_text("That is not the password.")
        page.set_input_files("#videoFile", planted_video.path)
        assert drive.search(page, planted_video.query)["found"]

        media = share(planted_video.path)
        assert page.request.get(url + media).ok
        with httpx.Client(base_url=url, trust_env=False) as stranger:
            gets = (
                media,
                "config",
                "scrubless/search/search.js",
                "gradio_api/heartbeat/x",
                "gradio_api/info",
            )
            posts = (
                "gradio_api/upload",
                "gradio_api/component_server",
                "gradio_api/queue/join",
                "scrubless/offer",
            )
            assert {
                reply.status_code for reply in (*map(stranger.get, gets), *map(stranger.post, posts))
            } == {401}
        with pytest.raises(AuthenticationError):
            Client(url, verbose=False, analytics_enabled=False)
        client = Client(url, auth=("", "sésame &="), verbose=False, analytics_enabled=False)
        assert client.predict(handle_file(planted_video.path), planted_video.query, api_name="/search")[
            "found"
        ]
        client.close()
        page.close()
