"""Runs functions in processes that can be killed, so that a file that crashes or hangs costs one call.

These are plain subprocesses: multiprocessing would run the user's main script again in each.
"""

import atexit
import inspect
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from extractors.errors import InputError
from extractors.runtime.device import PARALLEL

DEFAULT_TIMEOUT_SECONDS = 120.0
WATCH_SECONDS = 0.1
KEPT_IDLE = PARALLEL + 2
"""One for each lane of the scheduler, and one to probe and play the file meanwhile."""
START = "import sys; sys.path[:] = sys.argv[1:]; from extractors.runtime.worker import serve; serve()"
SPAWNING = threading.Lock()
"""A fork at such a time would keep the worker's ends of its pipes open, and so hide its death."""


class WorkerError(InputError):
    """The process crashed, or hung and was killed."""


def run_isolated[T](
    function: Callable[..., T],
    *args: Any,
    timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    reuse: bool = True,
) -> T:
    """Calls an importable function in a worker. With `reuse=False` the worker's memory is returned after."""
    (result,) = _call(function, args, timeout, reuse, None)
    return result


def stream_isolated[T](
    function: Callable[..., Iterator[T]],
    *args: Any,
    timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    reuse: bool = True,
    cancelled: threading.Event | None = None,
) -> Generator[T, None, None]:
    """The same for a generator function. The timeout is for each item.

    Closing the stream early, or setting `cancelled`, kills the worker and ends the stream quietly.
    """
    return _call(function, args, timeout, reuse, cancelled)


def warm_up(count: int, module: str) -> None:
    """Starts workers that import `module` meanwhile, so that the first call need not wait for them."""
    while len(_idle) < min(count, KEPT_IDLE):
        _idle.append(_Worker(START.replace("serve()", f"import {module}; serve()")))


class _Watchdog:
    """One thread for the life of a worker. It kills the worker when a reply is overdue or not wanted."""

    def __init__(self, kill: Callable[[], None]) -> None:
        self._kill = kill
        self._lock = threading.Lock()
        self._awaited: tuple[float, threading.Event] | None = None
        self._stopped = False
        self._wake = threading.Event()
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    @contextmanager
    def waiting(self, timeout: float | None, cancelled: threading.Event) -> Iterator[None]:
        with self._lock:
            self._awaited = time.monotonic() + (timeout or math.inf), cancelled
            self._wake.set()
        try:
            yield
        finally:
            with self._lock:
                self._awaited = None

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._wake.set()

    def _watch(self) -> None:
        while self._wake.wait():
            time.sleep(WATCH_SECONDS)
            with self._lock:
                if self._stopped:
                    return
                if not self._awaited:
                    self._wake.clear()
                elif time.monotonic() > self._awaited[0] or self._awaited[1].is_set():
                    self._kill()


class _Worker:
    def __init__(self, program: str = START) -> None:
        package_root = str(Path(__file__).resolve().parents[2])
        with SPAWNING:
            self.process = subprocess.Popen(
                [sys.executable, "-c", program, *filter(None, sys.path), package_root],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout
        self.owner = os.getpid()
        self._watchdog = _Watchdog(self.process.kill)

    def send(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        with suppress(OSError):  # A dead worker is reported by `receive`.
            pickle.dump(pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL), self.requests)
            self.requests.flush()

    def receive(self, timeout: float | None, cancelled: threading.Event) -> tuple[str, Any]:
        try:
            with self._watchdog.waiting(timeout, cancelled):
                return pickle.load(self.replies)
        except (EOFError, pickle.UnpicklingError):
            if cancelled.is_set():
                return "cancelled", None
            raise WorkerError(
                "The decoder crashed or hung on this file, which is probably damaged; try another copy."
            ) from None

    def stop(self) -> None:
        self._watchdog.stop()
        self.process.kill()
        self.process.wait()
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()


_idle: list[_Worker] = []


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while worker := _idle.pop():
            if worker.owner == os.getpid():
                if worker.process.poll() is None:
                    return worker
                worker.stop()
    return _Worker()


@atexit.register
def _stop_idle_workers() -> None:
    for worker in _idle:
        if worker.owner == os.getpid():
            worker.stop()


def _call(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    timeout: float | None,
    reuse: bool,
    cancelled: threading.Event | None,
) -> Generator[Any, None, None]:
    worker = _take_worker() if reuse else _Worker()
    kind, cancelled = "item", cancelled or threading.Event()
    try:
        worker.send(function, args)
        while kind == "item" and not cancelled.is_set():
            kind, value = worker.receive(timeout, cancelled)
            if kind == "item":
                yield value
        if kind == "error":
            raise value
    finally:
        sound = kind in ("done", "error") and not cancelled.is_set()  # Else it may have just been killed.
        if reuse and sound and len(_idle) < KEPT_IDLE:
            _idle.append(worker)
        else:
            worker.stop()


def serve() -> None:
    """The worker's side: answers requests until its parent goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What libraries print must not get among the replies.
    requests: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        """The pipe ends when the parent does, however it died and whatever this worker is busy with."""
        try:
            while True:
                requests.put(pickle.load(pipe))
        finally:
            os._exit(0)

    def reply(kind: str, value: Any) -> None:
        message = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)
        with suppress(BrokenPipeError):
            replies.write(message)
            replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    while request := requests.get():
        try:
            function, args = pickle.loads(request)
            result = function(*args)
            for item in result if inspect.isgenerator(result) else [result]:
                reply("item", item)
            reply("done", None)
        except Exception as error:
            reply("error", _portable(error))


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(traceback.format_exc())
