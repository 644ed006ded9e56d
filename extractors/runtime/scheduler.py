"""Shares the cores between all open videos: queries first, then background work, each video in its turn."""

import atexit
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from typing import Any

from extractors.runtime.device import PARALLEL
from extractors.runtime.numpy_threads import one_numpy_thread

Call = Callable[[], Any]
Check = Callable[[], None]
"""Raises CancelledError if the work should stop. What is finished by then is kept."""
Task = Callable[[Check], object]
"""Work that can be stopped at any check, and called again to go on."""

LANES = PARALLEL + 1
"""One more than the cores, so that none idles while a call passes from decoding to encoding."""
GRACE_SECONDS = 0.15
"""A search looks, thinks and looks again; background work keeps out of the gap."""


class Scheduler:
    def __init__(self, lanes: int = LANES) -> None:
        self._lanes = lanes
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._queues: dict[bool, dict[Hashable, deque[tuple[Call, Future[Any]]]]] = {True: {}, False: {}}
        self._urgent_unfinished = 0
        self._quiet_from = 0.0
        self.closed = False
        atexit.register(self.close)

    def submit(
        self, owner: Hashable, calls: Iterable[Call], *, urgent: bool, first: bool = False
    ) -> list[Future[Any]]:
        """Calls start in order within an owner, and owners take turns. `first` resumes one that gave way."""
        entries: list[tuple[Call, Future[Any]]] = [(call, Future()) for call in calls]
        with self._changed:
            if entries:
                queue = self._queues[urgent].setdefault(owner, deque())
                queue.extendleft(reversed(entries)) if first else queue.extend(entries)
            self._urgent_unfinished += urgent * len(entries)
            while len(self._threads) < self._lanes:
                self._threads.append(threading.Thread(target=self._work, name="lane", daemon=True))
                self._threads[-1].start()
            self._changed.notify_all()
        return [future for _, future in entries]

    def has_urgent_work(self) -> bool:
        return self._urgent_unfinished > 0

    def close(self) -> None:
        """Python must not exit while a thread is inside a model."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(timeout=5)

    def _work(self) -> None:
        while taken := self._take():
            urgent, call, future = taken
            if future.set_running_or_notify_cancel():
                try:
                    with one_numpy_thread():
                        result = call()
                    future.set_result(result)
                except Exception as error:
                    future.set_exception(error)
            del taken, call, future  # An idle lane must not keep a video alive.
            if urgent:
                with self._changed:
                    self._urgent_unfinished -= 1
                    self._quiet_from = time.monotonic() + GRACE_SECONDS
                    self._changed.notify_all()

    def _take(self) -> tuple[bool, Call, Future[Any]] | None:
        with self._changed:
            while not self.closed:
                rest = self._quiet_from - time.monotonic()
                urgent = bool(self._queues[True])
                if urgent or (self._queues[False] and not self._urgent_unfinished and rest <= 0):
                    return urgent, *self._next_in_turn(self._queues[urgent])
                self._changed.wait(rest if rest > 0 else None)
        return None

    @staticmethod
    def _next_in_turn(queues: dict[Hashable, deque[tuple[Call, Future[Any]]]]) -> tuple[Call, Future[Any]]:
        owner = next(iter(queues))
        queue = queues.pop(owner)
        entry = queue.popleft()
        if queue:
            queues[owner] = queue
        return entry


SCHEDULER = Scheduler()
