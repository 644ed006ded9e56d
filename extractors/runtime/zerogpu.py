"""Hugging Face's ZeroGPU, which lends a forked process a GPU for seconds at a time, on a visitor's quota.

This module must be imported before torch. A loan takes seconds to get and a visitor has few, so one loan
serves all the calls that come meanwhile.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

import spaces

from extractors.runtime.worker import SPAWNING

LOAN_SECONDS = 30
"""Half of what is allowed. A shorter loan goes further up the queue, and fits a smaller rest of a quota."""
WORK_SECONDS = 20
"""The remainder is for moving the weights, and for the last call."""
IDLE_SECONDS = 2
RETRY_SECONDS = 60

Lender = Callable[[], Iterator[str]]
"""Gets a GPU, yields an address, and answers calls there until the loan ends."""

os.register_at_fork(
    before=SPAWNING.acquire, after_in_parent=SPAWNING.release, after_in_child=SPAWNING.release
)


def lender(work: Callable[..., Any]) -> Lender:
    """Make it at import. `work` runs in a fork, so it may use no lock that the server might hold."""

    @spaces.GPU(duration=LOAN_SECONDS)
    def lend_gpu() -> Iterator[str]:
        deadline = time.monotonic() + WORK_SECONDS
        with Listener() as listener:
            yield str(listener.address)
            with listener.accept() as server:
                while time.monotonic() < deadline and server.poll(IDLE_SECONDS):
                    server.send(work(*server.recv()))

    return lend_gpu


class Borrower:
    """Spends the quota of the visitor in whose request it is made."""

    def __init__(self, lend: Lender) -> None:
        self._lend = lend
        self._request = copy_context()
        """Gradio keeps the visitor in context variables, which the threads that index do not inherit."""
        self._gpu: Connection | None = None
        self._next_loan = 0.0
        self._lock = threading.Lock()

    def try_gpu(self, *args: Any) -> Any:
        """The work's result. It never waits for a GPU: with none at hand it asks for one, and gives None."""
        with self._lock:
            if self._gpu:
                with suppress(OSError, EOFError):  # The loan has ended.
                    self._gpu.send(args)
                    return self._gpu.recv()
                self._gpu = None
            if time.monotonic() >= self._next_loan:
                self._next_loan = float("inf")
                threading.Thread(target=self._request.copy().run, args=[self._borrow], daemon=True).start()
        return None

    def _borrow(self) -> None:
        try:
            for address in self._lend():
                self._gpu = Client(address)
            self._next_loan = 0.0
        except Exception as error:  # The quota is spent, the queue is too long, or the GPU failed.
            logging.getLogger(__name__).warning("No GPU, so the processor goes on: %s", error)
            self._next_loan = time.monotonic() + RETRY_SECONDS
