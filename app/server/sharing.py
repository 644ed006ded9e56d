"""A file that is made for one visitor in the background, and shared until it is withdrawn."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from app.server.errors import sentence
from app.server.routes import share, unshare
from app.server.storage import scratch
from extractors.runtime.jobs import Job


class SharedFile:
    def __init__(
        self,
        make: Callable[[Path, Job[None]], Path],
        tell: Callable[[dict[str, Any]], None],
        download_name: str | None = None,
    ) -> None:
        """`make` is given a folder. `tell` hears of an `error`, or of a `url` and if that is a `copy`."""
        self._make, self._tell, self._download_name = make, tell, download_name
        self._kept = ExitStack()
        self._job = Job(self._share)

    @property
    def progress(self) -> float | None:
        """None once `tell` has heard, or never will."""
        return self._job.fraction if self._job.active else None

    def withdraw(self) -> None:
        self._job.cancel()
        self._job.future.add_done_callback(lambda future: self._kept.close())

    def _share(self, job: Job[None]) -> None:
        try:
            folder = self._kept.enter_context(scratch())
            path = self._make(folder, job)
            self._kept.callback(unshare, url := share(path, self._download_name))
            job.check()
            self._tell({"url": url, "copy": path.is_relative_to(folder)})
        except Exception as error:
            self._kept.close()
            if job.active:
                self._tell({"error": sentence(error)})
