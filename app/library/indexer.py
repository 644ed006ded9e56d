"""Indexes one folder at a time in the background, for the page."""

from __future__ import annotations

import threading
from concurrent.futures import CancelledError
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.phrases import cut_off_notice
from app.server.errors import sentence
from extractors.errors import InputError

if TYPE_CHECKING:
    from grounding.library.library import Library

FAILURES_SHOWN = 50


class Indexer:
    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._cancelled = threading.Event()
        self._status: dict[str, Any] = {"busy": False}

    def status(self) -> dict[str, Any]:
        """While busy, a task and a fraction. Afterwards a summary and the failures, or an error."""
        return self._status

    def check_idle(self) -> None:
        if self._status["busy"]:
            raise InputError("A folder is being indexed: wait for it, or stop it.")

    def start(self, library: Library, folder: Path) -> None:
        with self._starting:
            self.check_idle()
            self._cancelled = threading.Event()
            self._status = {"busy": True, "task": "Listing the folder", "fraction": 0}
        threading.Thread(target=self._index, args=[library, folder, self._cancelled], daemon=True).start()

    def stop(self) -> None:
        self._cancelled.set()

    def _index(self, library: Library, folder: Path, cancelled: threading.Event) -> None:
        def progress(task: str, fraction: float) -> None:
            if fraction < 1 and not cancelled.is_set():
                self._status = {"busy": True, "task": task, "fraction": fraction}

        try:
            report = library.index(folder, progress=progress, cancelled=cancelled)
            failures = [shown(reason) for reason in report.failed.values()]
            failures += [shown(cut_off_notice(*ending)) for ending in report.cut_off.items()]
            outcome = {"summary": f"Done: {report.summary()}.", "failures": failures[:FAILURES_SHOWN]}
        except CancelledError:
            outcome = {"summary": "Stopped. Index the folder again to go on."}
        except Exception as error:
            outcome = {"error": shown(sentence(error))}
        self._status = {"busy": False, **outcome}


def shown(text: str | Path) -> str:
    """A name's bytes need not be UTF-8, but the page's must."""
    return str(text).encode(errors="replace").decode()
