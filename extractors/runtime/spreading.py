"""Runs one function over many videos, a few at a time: on threads here, or on a cluster's workers."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from extractors.errors import InputError, ModelError


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future[Any]]
    at_once: int

    def run(self, jobs: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Path, Any]]:
        """Each job is a video's path and any further arguments, and is taken only when there is room for it.

        Yields each path, as it ends, with its result or an InputError: one bad file must not stop the rest.
        """
        jobs = iter(jobs)
        running: dict[Future[Any], Path] = {}
        while True:
            for job in islice(jobs, self.at_once - len(running)):
                running[self.submit(*job)] = job[0]
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                path = running.pop(future)
                yield path, _outcome(path, future)


@contextmanager
def threads(work: Callable[..., Any], count: int) -> Iterator[Workers]:
    pool = ThreadPoolExecutor(count, "videos")
    try:
        yield Workers(lambda *job: pool.submit(work, *job), count)
    finally:
        pool.shutdown(wait=False)


def _outcome(path: Path, future: Future[Any]) -> Any:
    error = future.exception()
    if error is None:
        return future.result()
    error = getattr(error, "cause", error)  # Ray wraps what a worker raises.
    if isinstance(error, ModelError | CancelledError):
        raise error
    return error if isinstance(error, InputError) else unreadable(path, error)


def unreadable(path: Path, error: BaseException) -> InputError:
    cause = getattr(error, "strerror", None) or type(error).__name__
    return InputError(f"Cannot read {path.name} ({cause}); check it, then try again.")
