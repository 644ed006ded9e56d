"""A model is converted for this machine once, however many processes want it and whichever of them dies."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from extractors.files import replacing
from extractors.progress import Progress
from extractors.runtime.worker import stream_isolated

Converter = Callable[[Path, Path], Iterator[float]]
"""From the folder of the weights, makes a new folder, and yields the fraction done. It runs in a worker."""


def prepare_once(folder: Path, convert: Converter, weights: Path, task: str, progress: Progress) -> None:
    """The folder appears whole or not at all."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    while not lock.is_locked:
        progress(task, 0.0)
        with suppress(Timeout):
            lock.acquire(timeout=1)
    try:
        if not folder.exists():
            with replacing(folder) as partial:
                for fraction in stream_isolated(convert, weights, partial, timeout=None, reuse=False):
                    progress(task, fraction)
    finally:
        lock.release()
        progress(task, 1.0)
