"""Lets only so many threads do a thing at once, in the order in which they came."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CANCEL_SECONDS = 0.2


class Turns:
    def __init__(self, at_once: int, seconds: float) -> None:
        self._at_once, self._seconds = at_once, seconds
        self._line: list[object] = []
        self._moved = threading.Condition()

    @contextmanager
    def take(self, cancelled: threading.Event) -> Iterator[Callable[[], bool]]:
        """Waits for a turn, or until cancelled. Gives a function that says whether to stop."""
        with self._moved:
            self._line.append(place := object())
        try:
            with self._moved:
                while self._line.index(place) >= self._at_once and not cancelled.is_set():
                    self._moved.wait(CANCEL_SECONDS)
            due = time.monotonic() + self._seconds
            yield lambda: cancelled.is_set() or (len(self._line) > self._at_once and time.monotonic() >= due)
        finally:
            with self._moved:
                self._line.remove(place)
                self._moved.notify_all()
