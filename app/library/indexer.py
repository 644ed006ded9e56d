"""Indexes one folder at a time in the background, for the page."""

from __future__ import annotations

import threading
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from app.bridge.news import Json
from app.phrases import cut_off_notice
from app.server.errors import sentence
from extractors.errors import InputError
from extractors.runtime.jobs import Job

if TYPE_CHECKING:
    from grounding.library.library import Library

FAILURES_SHOWN = 50


class Indexer:
    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._job: Job[Json] | None = None

    def status(self) -> Json:
        """While busy, a task and a fraction. Afterwards a summary and the failures, or an error."""
        if not (job := self._job):
            return {"busy": False}
        if job.ended:
            return {"busy": False} | job.result()
        return {"busy": True, "task": job.task or "Listing the folder", "fraction": job.fraction}

    def check_idle(self) -> None:
        if self._job and not self._job.ended:
            raise InputError("A folder is being indexed: wait for it, or stop it.")

    def start(self, library: Library, folder: Path) -> None:
        with self._starting:
            self.check_idle()
            self._job = Job(partial(index, library, folder))

    def stop(self) -> None:
        if self._job:
            self._job.cancel()


def index(library: Library, folder: Path, job: Job[Json]) -> Json:
    def progress(task: str, fraction: float) -> None:
        if fraction < 1 and job.active:
            job.report(task, fraction)

    try:
        report = library.index(folder, progress=progress, cancelled=job.cancelled)
    except CancelledError:
        return {"summary": "Stopped. Index the folder again to go on."}
    except Exception as error:
        return {"error": shown(sentence(error))}
    failures = [shown(reason) for reason in report.failed.values()]
    failures += [shown(cut_off_notice(*ending)) for ending in report.cut_off.items()]
    return {"summary": f"Done: {report.summary()}.", "failures": failures[:FAILURES_SHOWN]}


def shown(text: str | Path) -> str:
    """A name's bytes need not be UTF-8, but the page's must."""
    return str(text).encode(errors="replace").decode()
