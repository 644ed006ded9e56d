"""Hugging Face's ZeroGPU, which lends a forked process a GPU for seconds at a time, on a visitor's quota.

Importing this module loads the models, so it must come first, and on the main thread. A loan takes seconds to
get and a visitor has few, so one loan serves all the batches that a video's decoders bring meanwhile. The
processor does everything else, and the pictures too for as long as no GPU is there.
"""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from contextvars import copy_context
from multiprocessing.connection import Client, Connection, Listener

import numpy as np
import spaces

from extractors.encoders.siglip.encoder import MODEL, Siglip, Towers
from extractors.encoders.siglip.torch_towers import TorchTowers
from extractors.runtime.worker import SPAWNING

LOAN_SECONDS = 30
"""Half of what is allowed. A shorter loan goes further up the queue, and fits a smaller rest of a quota."""
WORK_SECONDS = 20
"""The remainder is for moving the weights, and for the last batch."""
IDLE_SECONDS = 2
RETRY_SECONDS = 60
WORTH_A_GPU = ("image", "tokens")

# The same arithmetic on both sides, so that it does not matter which of them saw a picture.
ON_CPU = TorchTowers(MODEL.folder(), "cpu", "fp32")
ON_GPU = TorchTowers(MODEL.folder(), "cuda", "fp32")

os.register_at_fork(
    before=SPAWNING.acquire, after_in_parent=SPAWNING.release, after_in_child=SPAWNING.release
)


@spaces.GPU(duration=LOAN_SECONDS)
def lend_gpu() -> Iterator[str]:
    """Yields an address, and answers batches there. It uses no lock that the server might have held."""
    deadline = time.monotonic() + WORK_SECONDS
    with Listener() as listener:
        yield str(listener.address)
        with listener.accept() as server:
            while time.monotonic() < deadline and server.poll(IDLE_SECONDS):
                server.send(ON_GPU.run(*server.recv()))


class BorrowingTowers:
    """Never waits for a GPU."""

    def __init__(self) -> None:
        self._request = copy_context()
        """Gradio keeps the visitor in context variables, which the threads that index do not inherit."""
        self._gpu: Connection | None = None
        self._next_loan = 0.0
        self._lock = threading.Lock()

    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        outputs: list[np.ndarray] = []
        while len(rest := rows[len(outputs) :]):
            on_gpu = self._try_gpu(tower, rest) if tower in WORTH_A_GPU else None
            outputs.extend(ON_CPU.run(tower, rest[:1]) if on_gpu is None else on_gpu)
        return np.stack(outputs)

    def _try_gpu(self, tower: str, rows: np.ndarray) -> np.ndarray | None:
        with self._lock:
            if self._gpu:
                with suppress(OSError, EOFError):  # The loan has ended.
                    self._gpu.send((tower, rows))
                    return self._gpu.recv()
                self._gpu = None
            if time.monotonic() >= self._next_loan:
                self._next_loan = float("inf")
                threading.Thread(target=self._request.copy().run, args=[self._borrow], daemon=True).start()
        return None

    def _borrow(self) -> None:
        try:
            for address in lend_gpu():
                self._gpu = Client(address)
            self._next_loan = 0.0
        except Exception as error:  # The quota is spent, the queue is too long, or the GPU failed.
            logging.getLogger(__name__).warning("No GPU, so the processor goes on: %s", error)
            self._next_loan = time.monotonic() + RETRY_SECONDS


class ZeroGpuSiglip(Siglip):
    """With `borrows`, it spends the quota of the visitor in whose request it is made."""

    def __init__(self, *, borrows: bool) -> None:
        super().__init__("cpu", precision="fp32")
        self._chosen: Towers = BorrowingTowers() if borrows else ON_CPU

    def _load_towers(self) -> Towers:
        return self._chosen
