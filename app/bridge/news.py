"""The one channel by which background work reaches the browser. news.js is its other end."""

import threading
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

Json = dict[str, Any]

STATUS_SECONDS = 0.4
"""With nothing posted, a reader still hears each status this often."""

_posted = threading.Condition()
_editions = count(1)


class Board:
    """The latest value posted under each name, and a status that is read afresh for each reader."""

    def __init__(self, status: Callable[[], Json]) -> None:
        self.edition = 0
        self._status = status
        self._items: dict[str, tuple[int, Any]] = {}

    def post(self, name: str, value: Any) -> None:
        with _posted:
            self.edition = next(_editions)
            self._items[name] = (self.edition, value)
            _posted.notify_all()

    def since(self, edition: int) -> Json:
        status = self._status()  # Read first: once it says that the work is over, all of it is posted.
        with _posted:
            fresh = {name: value for name, (posted, value) in self._items.items() if posted > edition}
            return fresh | {"edition": self.edition, "status": status}


Topic = Callable[[str], Board]
"""Gives a session's board."""


def read_news(
    topics: Mapping[str, Topic],
    failure: Callable[[Exception], Json],
    session: str,
    editions: Mapping[str, int],
) -> dict[str, Json]:
    """Waits a moment for a post, then tells what each topic has since the edition last seen."""
    boards: dict[str, Board] = {}
    replies: dict[str, Json] = {}
    for topic in editions:
        try:
            boards[topic] = topics[topic](session)
        except Exception as error:
            replies[topic] = failure(error)
    with _posted:
        _posted.wait_for(lambda: any(boards[one].edition > editions[one] for one in boards), STATUS_SECONDS)
    for topic, board in boards.items():
        try:
            replies[topic] = {"result": board.since(editions[topic])}
        except Exception as error:
            replies[topic] = failure(error)
    return replies
