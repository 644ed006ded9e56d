"""A library's folder: how it is told from any other, and who may write to it.

scrubless-library.json    the format, and the models that made the vectors
tables/                   LanceDB
writing.lock
"""

import json
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from extractors.encoders import sentences
from extractors.encoders.default import picture_encoder
from extractors.errors import InputError
from extractors.files import write_atomically
from extractors.progress import Progress

FORMAT = 2
MARKER, LOCK = "scrubless-library.json", "writing.lock"
WAITING = "Waiting for another indexer of this library"


def models() -> dict[str, str]:
    """Precision is left out: one model's vectors compare well whether a CPU or a GPU made them."""
    return {"pictures": picture_encoder().identity, "lines": sentences.MODEL.identity()}


def check(folder: Path) -> bool:
    """Whether there is a library yet. Refuses one that cannot be used, and a folder of other things."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a library; name a library, or a new folder for one.")
    # Listed before the marker is looked for, since another indexer may be making the library right now.
    names = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    if not (folder / MARKER).exists():
        if any(name != LOCK and not name.startswith(".") for name in names):
            raise InputError(f"{folder} holds other files and is not a library; name a new or empty folder.")
        return False
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        if marker["format"] > FORMAT:
            raise InputError(f"The library {folder} was made by a newer Scrubless; upgrade to use it.")
        pictures, lines = (marker["models"].get(name, "") for name in ("pictures", "lines"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder / MARKER} is damaged; restore it, or index into a new folder.") from None
    if not (picture_encoder().recognizes(pictures) and sentences.MODEL.recognizes(lines)):
        raise InputError(
            f"The library {folder} was made with other model weights (see its {MARKER}); "
            "use those, or index into a new folder."
        )
    return True


@contextmanager
def writing(folder: Path, progress: Progress, cancelled: threading.Event) -> Iterator[None]:
    """Makes the library if need be. Writers take turns; the system frees the lock of one that is killed."""
    check(folder)
    lock = FileLock(folder / LOCK)
    while not lock.is_locked:
        if cancelled.is_set():
            raise CancelledError
        with suppress(Timeout):
            lock.acquire(timeout=0.5)
        progress(WAITING, float(lock.is_locked))
    try:
        # Before any table changes, so that an older version refuses the library and does not misread it.
        if not check(folder) or json.loads((folder / MARKER).read_bytes())["format"] < FORMAT:
            write_atomically(folder / MARKER, json.dumps({"format": FORMAT, "models": models()}).encode())
        yield
    finally:
        lock.release()
