"""Runs one function over many videos, a few at a time: as jobs here, or on a cluster's workers."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from extractors.errors import InputError, ModelError
from extractors.runtime.jobs import Job


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future[Any]]
    at_once: int

    def run(self, videos: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Path, Any]]:
        """Each video is its path and any further arguments, and is taken only when there is room for it.

        Yields each path, as it ends, with its result or an InputError: one bad file must not stop the rest.
        """
        videos = iter(videos)
        running: dict[Future[Any], Path] = {}
        while True:
            for arguments in islice(videos, self.at_once - len(running)):
                running[self.submit(*arguments)] = arguments[0]
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                path = running.pop(future)
                yield path, _outcome(path, future)


def local(work: Callable[..., Any], at_once: int) -> Workers:
    return Workers(lambda *arguments: Job(lambda job: work(*arguments), daemon=False).future, at_once)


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
