"""The server behind the window, in a process of its own.

In one process they crash: a graphics driver and torch's Triton each bring an LLVM, and the two get mixed up.
"""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path

from extractors.errors import ScrublessError
from extractors.runtime.worker import WorkerError, stream_isolated

Serve = Callable[[], AbstractContextManager[str]]
"""Serves the page and gives its address. It is pickled, to be called in the other process."""


class Backend:
    """Making one waits until the page is served. Like any worker, it ends when this process does."""

    def __init__(self, serve: Serve) -> None:
        key = secrets.token_bytes()
        self._running = stream_isolated(_serve, serve, key, timeout=None, reuse=False)
        try:
            self.url, address = next(self._running)
        except WorkerError:
            raise ScrublessError(
                "The server stopped as it started; run `scrubless serve` to see why."
            ) from None
        self._server, self._asking = Client(address, authkey=key), threading.Lock()

    def handle_for(self, path: Path) -> str:
        with self._asking:
            self._server.send(path)
            return self._server.recv()

    def stop(self) -> None:
        """Lets it remove its temporary files first."""
        self._server.close()
        with suppress(WorkerError):
            next(self._running, None)


def _serve(serve: Serve, key: bytes) -> Iterator[tuple[str, str]]:
    from app.server import storage
    from app.server.uploads import handle_for

    with serve() as url, Listener(authkey=key) as listener:
        yield url, str(listener.address)
        with listener.accept() as window, suppress(EOFError, OSError):
            listener.close()  # Its socket must not outlast a kill.
            while True:
                window.send(handle_for(window.recv()))
    storage.remove()
