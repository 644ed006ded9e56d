"""A visitor without a browser: sends the requests that the page sends."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import httpx


class RefusedError(Exception):
    """The sentence that the page would show."""


def result_of(reply: dict[str, Any]) -> Any:
    if "error" in reply:
        raise RefusedError(reply["error"])
    return reply["result"]


class Visitor:
    def __init__(self, url: str) -> None:
        self.http = httpx.Client(base_url=url, timeout=600, trust_env=False)
        self.session_hash, self.secret = secrets.token_hex(6), secrets.token_hex(16)
        self.news: dict[str, Any] = {"edition": 0}
        """The latest that the server has said about the open video."""
        self._components = self.http.get("config").json()["components"]
        self._ticket = 0

    @contextmanager
    def connected(self) -> Iterator[None]:
        """The server takes the end of this connection for the closing of the tab."""
        with closing(self.http), self.http.stream("GET", f"gradio_api/heartbeat/{self.session_hash}"):
            yield

    def call(self, name: str, *arguments: Any, module: str = "search/search.js") -> Any:
        component = next(one for one in self._components if module in str(one["props"].get("js_on_load")))
        message = {"name": name, "arguments": arguments, "secret": self.secret}
        body = {"component_id": component["id"], "fn_name": "call", "session_hash": self.session_hash}
        reply = self.http.post("gradio_api/component_server/", json=body | {"data": message})
        return result_of(reply.raise_for_status().json())

    def upload(self, path: Path) -> str:
        with path.open("rb") as file:
            reply = self.http.post("gradio_api/upload", files={"files": (path.name, file)})
        if reply.is_error:
            raise RefusedError(reply.text)
        return reply.json()[0]

    def open(self, video: Path, subtitles: Path | None = None) -> dict[str, Any]:
        self.news = {"edition": 0}
        return self.call("open", self.upload(video), subtitles and self.upload(subtitles))

    def search(self, query: str | Path) -> dict[str, Any]:
        """The final answer."""
        self._ticket += 1
        wanted = {"text": query} if isinstance(query, str) else {"picture": self.upload(query)}
        self.call("search", self._ticket, wanted, "Auto")
        while not ((search := self.news.get("search", {})).get("ticket") == self._ticket and search["over"]):
            self.listen()
        if "error" in search:
            raise RefusedError(search["error"])
        return search["answer"]

    def playback_url(self) -> str:
        while "playback" not in self.news:
            self.listen()
        if "error" in self.news["playback"]:
            raise RefusedError(self.news["playback"]["error"])
        return self.news["playback"]["url"]

    def listen(self) -> None:
        self.news |= result_of(self.call("news", {"search": self.news["edition"]})["search"])
