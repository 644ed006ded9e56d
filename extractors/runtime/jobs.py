"""Background work, with progress, cancel and a result.

A job has a thread of its own, on which it may wait for anything. What keeps a core busy it hands to the
scheduler's lanes: with `run_now` if someone is waiting for it, else with `Job.run_when_idle`.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from extractors.runtime.scheduler import SCHEDULER, Task

CANCEL_SECONDS = 0.1
"""How soon a job that is waiting for a lane notices a cancel."""


class Job[T]:
    """Starts `work(job)` at once. The work reports through `job.report` and stops at `job.check`.

    `cancelled` lets several jobs stop together. Python does not wait at exit for a `daemon`, so work that
    runs a model on the job's own thread must not be one.
    """

    def __init__(
        self, work: Callable[[Job[T]], T], *, cancelled: threading.Event | None = None, daemon: bool = True
    ) -> None:
        self.cancelled = cancelled or threading.Event()
        self.task, self.fraction = "", 0.0
        self.future: Future[T] = Future()
        self.future.set_running_or_notify_cancel()
        threading.Thread(target=self._run, args=[work], name="job", daemon=daemon).start()

    @property
    def ended(self) -> bool:
        return self.future.done()

    @property
    def active(self) -> bool:
        """Under way, and not told to stop."""
        return not self.ended and not self.cancelled.is_set()

    @property
    def error(self) -> BaseException | None:
        """What the work failed with. Being cancelled is no failure."""
        error = self.future.exception() if self.ended else None
        return None if isinstance(error, CancelledError) else error

    def cancel(self) -> None:
        """Asks the work to stop, and returns at once."""
        self.cancelled.set()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the job has ended by then."""
        return bool(wait([self.future], seconds).done)

    def result(self) -> T:
        """Waits for what the work returns. Raises what it raised: CancelledError if it stopped at a check."""
        return self.future.result()

    def report(self, task: str, fraction: float) -> None:
        """The job's `Progress`."""
        self.task, self.fraction = task, fraction

    def check(self) -> None:
        """The job's `Check`."""
        if self.cancelled.is_set() or SCHEDULER.closed:
            raise CancelledError

    def run_when_idle(self, tasks: Iterable[Task]) -> None:
        """Runs tasks across the lanes, and waits for them. Each gives way to `run_now`, and then goes on.

        A cancel or a failure stops them all, and is raised once none is running.
        """
        unfinished: dict[Future[Any], Task] = {}
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        failures: list[BaseException] = []

        def stopping() -> bool:
            return bool(failures) or self.cancelled.is_set() or SCHEDULER.closed

        def give_way() -> None:
            if stopping() or SCHEDULER.has_urgent_work():
                raise CancelledError

        def submit(tasks: list[Task], *, first: bool) -> None:
            calls = [partial(task, give_way) for task in tasks]
            futures = SCHEDULER.submit(self, calls, urgent=False, first=first)
            for future, task in zip(futures, tasks, strict=True):
                unfinished[future] = task
                future.add_done_callback(ended.put)

        submit(list(tasks), first=False)
        while unfinished:
            if stopping():
                for future in unfinished:
                    future.cancel()
            with suppress(Empty):
                task = unfinished.pop(future := ended.get(timeout=CANCEL_SECONDS))
                error = None if future.cancelled() else future.exception()
                if error and not isinstance(error, CancelledError):
                    failures.append(error)
                elif error and not stopping():
                    submit([task], first=True)
        if failures:
            raise failures[0]
        self.check()

    def _run(self, work: Callable[[Job[T]], T]) -> None:
        try:
            self.future.set_result(work(self))
        except BaseException as error:  # Raised again by `result`.
            self.future.set_exception(error)


def run_now[T](owner: Hashable, calls: Iterable[Callable[[], T]]) -> list[T]:
    """Runs calls across the lanes, ahead of idle-time work, and gives their results. Owners take turns."""
    futures = SCHEDULER.submit(owner, calls, urgent=True)
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
