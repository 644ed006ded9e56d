"""Holds visitors to the server's limits, and refuses at once what is over them."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.bridge import sessions
from app.server import storage
from app.server.settings import Settings
from extractors.cache import folder_bytes
from extractors.errors import InputError
from grounding.video import Video

IDLE_SECONDS = 300
"""On a full server, a visitor or an upload that has been left alone for this long makes way."""
MOST_UPLOADS = 2000
"""Even the smallest takes up its share of the room."""


class Gate:
    def __init__(self, settings: Settings) -> None:
        self.public, self.limits = settings.public, settings.limits
        self.on_leaving: list[Callable[[str], None]] = []
        """What each tab does when a session ends."""
        self._seats: dict[Video, str | None] = {}
        self._queued = self._arriving_bytes = 0
        self._changing = threading.RLock()

    def admit(self, session: str | None, video: Video) -> None:
        """Gives the video a seat until it is closed, or closes it and says why not."""
        try:
            if (media := video.media) and media.path.is_relative_to(storage.root()):
                self.check_video(media.path.name, media.duration, media.width, media.height)
            with self._changing:
                self.find_seat(session)
                self._seats[video] = session
        except InputError:
            video.close()
            raise

    def leave(self, session: str) -> None:
        for end in self.on_leaving:
            end(session)

    def check_size(self, name: str, size: float) -> None:
        if size > (gigabytes := self.limits.upload_gb) * 1e9:
            raise InputError(f"{name} is over this server's limit of {gigabytes:g} GB: send a smaller file.")

    def check_video(self, name: str, seconds: float, width: int, height: int) -> None:
        if seconds > (hours := self.limits.hours) * 3600:
            raise InputError(f"{name} lasts over this server's limit of {hours:g} hours: send a part of it.")
        if max(width, height) > self.limits.side:
            raise InputError(
                f"{name} is {width}×{height}, over this server's limit of {self.limits.side:g} pixels "
                "a side: send a smaller version."
            )

    def find_seat(self, session: str | None = None) -> None:
        """The session's own video does not count, since the new one replaces it."""
        with self._changing:
            seated = [other for other in self._seated().values() if other is None or other != session]
            if len(seated) < self.limits.visitors:
                return
            idlest = max(filter(None, seated), key=sessions.idle_seconds, default=None)
            if idlest is None or sessions.idle_seconds(idlest) < IDLE_SECONDS:
                raise InputError(
                    f"This server has {self.limits.visitors:g} videos open, which is its limit: "
                    "try again in a few minutes."
                )
            for video in [video for video, other in self._seats.items() if other == idlest]:
                video.close()
        self.leave(idlest)

    @contextmanager
    def place(self) -> Iterator[None]:
        """A place in the queue."""
        with self._changing:
            if self._queued >= self.limits.queue:
                raise InputError(
                    f"This server has {self._queued} requests waiting, which is its limit: try again shortly."
                )
            self._queued += 1
        try:
            yield
        finally:
            with self._changing:
                self._queued -= 1

    def queued(self, action: Callable[..., Any]) -> Callable[..., Any]:
        return self.place()(action)

    def reserve(self, size: int) -> None:
        """Keeps room for an upload until `release`. The oldest that nobody has open make way."""
        with self._changing:
            room, uploads = self.limits.storage_gb * 1e9, storage.folders(storage.UPLOADS)
            sizes = {folder: max(folder_bytes(folder), room / MOST_UPLOADS) for folder in uploads}
            excess = sum(sizes.values()) + self._arriving_bytes + size - room
            in_use = {video.media.path.parent for video in self._seated() if video.media}
            doomed: list[Path] = []
            for folder in sizes:
                if excess > 0 and folder not in in_use and storage.age_seconds(folder) > IDLE_SECONDS:
                    doomed.append(folder)
                    excess -= sizes[folder]
            if excess > 0:
                raise InputError("This server has no room for that file now: try again in a few minutes.")
            self._arriving_bytes += size
        for folder in doomed:
            shutil.rmtree(folder, ignore_errors=True)

    def release(self, size: int) -> None:
        with self._changing:
            self._arriving_bytes -= size

    def end_expired(self) -> None:
        """A visit holds its video's words and features in memory, so it goes with its upload."""
        for video, session in self._seated().items():
            if video.media and not video.media.path.exists():
                video.close()
                if session:
                    self.leave(session)

    def _seated(self) -> dict[Video, str | None]:
        with self._changing:
            self._seats = {video: session for video, session in self._seats.items() if not video.closed}
            return dict(self._seats)
