"""Asks for the server's password. The form is the one that `gradio_client` fills in from its `auth`."""

import asyncio
import hmac
import secrets
from pathlib import Path
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from app.bridge.routes import LOGIN_PATH, STARTUP_PATH

FORM = Path(__file__).with_name("login.html").read_text(encoding="utf-8")
OPEN_TO_ALL = (STARTUP_PATH, "/favicon.ico")
LARGEST_FORM = 10_000
WRONG_SECONDS = 1.0


class Password:
    def __init__(self, password: str) -> None:
        self._password = password
        # Servers on one host share their cookies, whatever their ports.
        self._cookie, self._pass = f"scrubless-{secrets.token_hex(4)}", secrets.token_urlsafe()
        self._guessing = asyncio.Lock()

    async def challenge(self, request: Request) -> Response | None:
        """None for a request that may go on."""
        path = request.scope["path"]
        if path == LOGIN_PATH and request.method == "POST":
            return await self._sign_in(request)
        if path in OPEN_TO_ALL or same(request.cookies.get(self._cookie, ""), self._pass):
            return None
        if path == "/":
            return HTMLResponse(FORM, headers={"Cache-Control": "no-store"})
        return PlainTextResponse("This server needs its password: reload the page and sign in.", 401)

    async def _sign_in(self, request: Request) -> Response:
        if int(request.headers.get("content-length", LARGEST_FORM)) >= LARGEST_FORM:
            return PlainTextResponse("Send the password as a short form.", 400)
        given = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        async with self._guessing:  # All connections together get one wrong guess a second.
            if not same(given, self._password):
                await asyncio.sleep(WRONG_SECONDS)
                return PlainTextResponse("That is not the password.", 401)
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        # A Space is a frame in another site's page, where only a partitioned cookie is kept.
        reach = "SameSite=None; Secure; Partitioned" if secure else "SameSite=Lax"
        cookie = f"{self._cookie}={self._pass}; Path=/; HttpOnly; {reach}"
        return Response(status_code=204, headers={"Set-Cookie": cookie})


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
