"""Stands before every route, Gradio's and ours, and lets through only what the page and the API need."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.bridge.routes import UPLOAD_PATH, is_needed, without_file_marks
from app.server.password import Password
from app.server.settings import Settings, is_loopback

LARGEST_BODY = 1_000_000
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._public = app, settings.public
        self._password = Password(settings.password) if settings.password else None
        self._headers = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
        if not settings.public:  # A Space is shown in a frame.
            self._headers["Content-Security-Policy"] = "frame-ancestors 'self'"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send) if scope["type"] == "lifespan" else None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        request = Request(scope, receive)
        response = self._refusal(request)
        if not response and self._password:
            response = await self._password.challenge(request)
        if not response and request.method == "POST" and scope["path"] != UPLOAD_PATH:
            try:
                receive = replaying(await plain_json(request), receive)
            except (ValueError, RecursionError, ClientDisconnect):
                response = PlainTextResponse(f"Send JSON of at most {LARGEST_BODY:,} bytes.", 400)
        await (response or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not is_needed(request):
            return PlainTextResponse("There is nothing at this address.", 404)
        if not self._public and not is_from_this_computer(request):
            return PlainTextResponse(
                "This server is for its own computer only: open it as localhost, or start it with --public.",
                403,
            )
        opens_page = request.method in ("GET", "HEAD") and request.scope["path"] == "/"
        if is_from_another_site(request) and not opens_page:
            return PlainTextResponse("This server takes no requests from the pages of other sites.", 403)
        return None


def is_from_this_computer(request: Request) -> bool:
    """Neither through a proxy, nor under a name that another site has pointed at this computer."""
    host = re.sub(r":\d+$", "", request.headers.get("host", ""))
    return is_loopback(host) and not any(name in request.headers for name in PROXY_HEADERS)


def is_from_another_site(request: Request) -> bool:
    """Browsers set these headers, and no page can change them. Other programs send neither."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):  # Sent to localhost and over HTTPS.
        return site not in ("same-origin", "none")
    own = (headers.get("host"), headers.get("x-forwarded-host"))
    return "origin" in headers and urlsplit(headers["origin"]).netloc not in own


async def plain_json(request: Request) -> bytes:
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise ValueError
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise ValueError
    return without_file_marks(body)


def replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
