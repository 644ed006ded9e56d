"""What is in a folder now, beside what the library remembers of it. Nothing here reads a video."""

import os
import time
from bisect import bisect_left
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from stat import S_ISREG

from extractors.cache import CLOCK_TICK_SECONDS, digest, fingerprint
from extractors.errors import InputError
from extractors.folders import MEDIA_SUFFIXES, list_files
from extractors.runtime.spreading import unreadable
from extractors.text.subtitles.files import SUBTITLE_SUFFIXES, subtitles_beside
from grounding.library.rows import Entry, name_of


class Survey:
    def __init__(self, folder: Path, known: Iterable[Entry]) -> None:
        self.folder = folder
        self.found: dict[Path, Entry] = {}
        """With no content yet."""
        self.failed: dict[Path, InputError] = {}
        """Files and folders that could not be looked at."""
        self._drive = cache(_drive)
        paths = list_files(folder, {*MEDIA_SUFFIXES, *SUBTITLE_SUFFIXES}, self._fail)
        subtitles = sorted(
            (str(path).lower(), path) for path in paths if path.suffix.lower() in SUBTITLE_SUFFIXES
        )
        for path in paths:
            if path.suffix.lower() in MEDIA_SUFFIXES:
                stem = str(path.with_suffix("")).lower()
                # Every name that begins with "STEM." sorts before "STEM/".
                beside = subtitles[
                    bisect_left(subtitles, (f"{stem}.",)) : bisect_left(subtitles, (f"{stem}/",))
                ]
                try:
                    self._note(path, [file for _, file in beside])
                except OSError as error:
                    self._fail(error)
        self._disks = self._name_disks(known)

    def missing(self, entries: Iterable[Entry], moved: Collection[str]) -> tuple[list[Entry], list[Entry]]:
        """Of the entries in this folder whose files were not found: the deleted, and those only out of reach.

        An unplugged drive leaves an empty folder behind, or none, or another disk. `moved` is the content
        that has turned up under a new name.
        """
        deleted: list[Entry] = []
        away: list[Entry] = []
        for entry in entries:
            if entry.path.is_relative_to(self.folder) and entry.path not in self.found:
                closed = any(place in self.failed for place in entry.path.parents)
                if not closed and os.path.isfile(entry.path):  # noqa: PTH113
                    continue  # In a hidden folder, which was indexed by its own name.
                swapped = entry.disk not in self._disks and entry.content not in moved
                unplugged = swapped or not self.found or not os.path.ismount(entry.drive)
                (away if closed or unplugged or _is_refused(entry.path) else deleted).append(entry)
        return deleted, away

    def _name_disks(self, known: Iterable[Entry]) -> set[str]:
        """Gives each found file its disk, and returns the disks that are here.

        No identity of a disk is the same on all systems, so one is known by the files that it had before.
        """
        again = [one for one in known if one.path in self.found and self.found[one.path].size == one.size]
        names = {one.drive: one.disk for one in again}
        names |= {_drive(place): "" for place in (Path.home().resolve(), Path(Path.home().anchor))}
        for path, entry in self.found.items():
            disk = names.setdefault(entry.drive, digest([name_of(path), entry.size]))
            self.found[path] = replace(entry, disk=disk)
        return {*names.values(), *(one.disk for one in again)}

    def _note(self, path: Path, subtitles: list[Path]) -> None:
        stats = [path.stat()]
        if not S_ISREG(stats[0].st_mode):
            return
        for file in subtitles:
            with suppress(OSError):
                stats.append(file.stat())
        state = [
            [file.name for file in subtitles],
            [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats],
        ]
        settled = all(abs(time.time() - stat.st_ctime) > CLOCK_TICK_SECONDS for stat in stats)
        drive = self._drive(path.resolve().parent)
        self.found[path] = Entry(
            path,
            self.folder,
            drive,
            stats[0].st_size,
            stats[0].st_mtime_ns,
            digest(state) if settled else "",
            "",
        )

    def _fail(self, error: OSError) -> None:
        self.failed[Path(error.filename)] = unreadable(Path(error.filename), error)


def content_of(path: Path) -> str:
    """The same for every copy of a video that has the same subtitles beside it."""
    parts = [fingerprint(path)]
    for file in subtitles_beside(path):
        with suppress(OSError):
            parts.append(fingerprint(file))
    return digest(parts)


def _drive(folder: Path) -> Path:
    return next((place for place in (folder, *folder.parents) if os.path.ismount(place)), Path(folder.anchor))


def _is_refused(path: Path) -> bool:
    """Whether the system would not say if the file is there."""
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
