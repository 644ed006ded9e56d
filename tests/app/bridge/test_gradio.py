"""What app/bridge assumes of Gradio, on a page with no model behind it. After an upgrade, look here first."""

import queue
import re
from types import SimpleNamespace

import gradio
import httpx
import pytest
import uvicorn
from anyio.from_thread import start_blocking_portal
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect
from starlette.datastructures import Headers
from starlette.middleware import Middleware

from app.bridge.blocks import build_blocks
from app.bridge.files import SentFile, handle_of, portable_name, read_form
from app.bridge.launch import launch, stop
from app.bridge.news import Board
from app.bridge.routes import LOGIN_PATH, STARTUP_PATH, UPLOAD_PATH
from app.bridge.view import View
from app.server.gate import Gate
from app.server.guard import Guard
from app.server.receiving import upload_routes
from app.server.routes import ROUTES
from app.server.settings import Settings
from app.server.uploads import uploaded

MODULE = """
import * as bridge from "./bridge/bridge.js";
import { nextNews } from "./bridge/news.js";
export default function start({ element, settings, call }) {
    element.id = settings.name;
    element.textContent = settings.name;
    bridge.onTurnedTo(settings.name, (request) => { element.textContent = request; });
    Object.assign(window, { bridge, nextNews, call });
}"""


def changed(what):
    return f"Gradio {gradio.__version__} has changed {what}: mend app/bridge."


@pytest.fixture(scope="module")
def served():
    boards, left = {name: Board(lambda: {"busy": True}) for name in ("first", "second")}, queue.Queue()

    def refuse(session):
        raise ValueError("No.")

    def search(video: SentFile) -> dict:
        return {"text": uploaded(handle_of(video)).read_text()}

    actions = {"echo": lambda session, value: [session, value], "refuse": refuse}
    views = {
        name: View(
            name.title(), "view.js", actions, {name: lambda session, board=board: board}, {"name": name}
        )
        for name, board in boards.items()
    }
    blocks = build_blocks(views, "first", endpoint=search, sentence=str, leave=left.put, queue=4)
    routes, guard = upload_routes(Gate(Settings())) + ROUTES, Middleware(Guard, Settings())
    url = launch(blocks, "127.0.0.1", None, largest_upload_bytes=1000, routes=routes, guard=guard)
    yield SimpleNamespace(url=url, blocks=blocks, boards=boards, left=left)
    stop(blocks)


@pytest.fixture
def page(served, new_tab):
    page, refused = new_tab(), []
    page.on("response", lambda reply: reply.status == 404 and refused.append(reply.url))
    page.route("**/view.js", lambda route: route.fulfill(body=MODULE, content_type="text/javascript"))
    page.goto(served.url)
    expect(page.locator("#first"), changed("how gr.HTML runs js_on_load")).to_be_visible()
    yield page
    assert not refused, changed("the routes that its page needs")


def test_a_module_calls_python_and_its_session_ends_with_its_tab(served, page):
    session, value = page.evaluate("call('echo', {meta: 1, text: '${x}'})")
    assert value == {"text": "${x}"}, changed("what component_server hands to a function")
    refusal = page.evaluate("call('refuse').catch(({ message, kind }) => [message, kind])")
    assert refusal == ["No.", "ValueError"], changed("what component_server gives back")
    page.close()
    assert served.left.get(timeout=120) == session, changed("how a closed tab is reported")


def test_a_view_turns_to_a_tab_that_has_not_started_and_back(page):
    for name in ("second", "first", "second"):
        page.evaluate("name => bridge.turnTo(name, `for ${name}`)", name)
        expect(page.get_by_text(f"for {name}"), changed("gr.HTML's own events")).to_be_visible()


def test_one_request_carries_the_news_of_every_tab_and_is_tried_again(served, page):
    served.boards["second"].post("answer", 42)
    asked = []

    def drop_the_first(route):
        asked.append(route.request.post_data_json["data"]["arguments"])
        return route.abort() if len(asked) == 1 else route.fallback()

    page.route("**/component_server/", drop_the_first)
    first, second = page.evaluate("Promise.all([nextNews('first'), nextNews('second')])")
    assert asked == 2 * [[{"first": 0, "second": 0}]], changed("how a failed call is reported")
    assert (first["status"], "answer" in first, second["answer"]) == ({"busy": True}, False, 42)
    assert "answer" not in page.evaluate("edition => nextNews('second', edition)", second["edition"])


def test_the_frames_styles_find_their_elements_and_the_theme(page):
    for selector in (".gradio-container .app", "#tabs > .tab-wrapper button.selected", "#tabs > .tabitem"):
        assert page.locator(selector).count(), changed(f"the element {selector}")
    read = "(view, name) => getComputedStyle(view).getPropertyValue(name)"
    for name in ("--text", "--quiet", "--surface", "--line", "--primary", "--primary-hover", "--font"):
        assert page.locator("#first").evaluate(read, name), changed(f"the variable behind {name}")
    padding = page.locator(".html-container:has(#first)").evaluate(read, "padding")
    assert padding == "0px", changed("the box around gr.HTML")
    page.evaluate("bridge.onTheme(dark => { document.documentElement.dataset.dark = dark })")
    for scheme, dark in (("dark", "true"), ("light", "false")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html"), changed("its dark class")).to_have_attribute("data-dark", dark)


def test_a_client_uploads_to_our_route_and_hears_our_sentence(served, tmp_path):
    (file := tmp_path / "a.txt").write_text("sent")
    client = Client(served.url, verbose=False, analytics_enabled=False)
    assert client.predict(handle_file(file), api_name="/search") == {"text": "sent"}, changed("uploading")
    with pytest.raises(AppError, match="not uploaded"):
        client.predict({"path": str(file)}, api_name="/search")
    client.close()


def test_the_routes_and_the_server_are_where_they_were(served):
    known = set(served.blocks.app.openapi()["paths"])
    assert {LOGIN_PATH, STARTUP_PATH, UPLOAD_PATH} <= known, changed("its routes")
    assert isinstance(served.blocks.server, uvicorn.Server), changed("the server whose keep-alive we set")


def test_a_form_is_written_straight_into_the_folder(tmp_path):
    form = httpx.Request("POST", "http://localhost/", files={"files": ("a?.mp4", b"frames")})

    async def body():
        yield form.read()

    with start_blocking_portal() as loop:  # Playwright has this thread's.
        path, name = loop.call(read_form, Headers(form.headers), body(), tmp_path, 1000)
    assert (path.parent, path.read_bytes(), name) == (tmp_path, b"frames", "a?.mp4"), changed("its parser")
    assert re.fullmatch(r"\w+\.mp4", portable_name(name)), changed("how it cleans a name")
