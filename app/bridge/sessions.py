"""Tells visitors apart.

Gradio's session hash is a weak random number that stands in addresses, and so in a proxy's log.
A session here also has a secret that the page makes, and sends only in the bodies of its requests.
"""

import threading
import time

MOST_REMEMBERED = 10_000

_last_heard: dict[str, float] = {}
"""The longest silent first."""
_changing = threading.Lock()


def identify(session_hash: str, secret: str) -> str:
    session = f"{session_hash:.64}/{secret:.64}"
    with _changing:
        _last_heard.pop(session, None)
        _last_heard[session] = time.monotonic()
        if len(_last_heard) > MOST_REMEMBERED:
            del _last_heard[next(iter(_last_heard))]
    return session


def idle_seconds(session: str) -> float:
    return time.monotonic() - _last_heard.get(session, -float("inf"))


def departed(session_hash: str) -> list[str]:
    """Forgets and gives the sessions of a connection that has closed."""
    with _changing:
        gone = [session for session in _last_heard if session.startswith(f"{session_hash}/")]
        for session in gone:
            del _last_heard[session]
    return gone
