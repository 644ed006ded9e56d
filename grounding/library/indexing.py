"""Brings a library up to date with some folders. The caller holds the writers' lock."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from extractors.errors import InputError
from extractors.progress import Progress
from extractors.runtime.cluster import cluster
from extractors.runtime.scheduler import LANES
from extractors.runtime.spreading import Workers, local, unreadable
from grounding.finder import Finder
from grounding.library.recording import Recording, record, recorder
from grounding.library.rows import Entry
from grounding.library.store import Store
from grounding.library.survey import Survey, content_of

INDEXING, UPGRADING, TIDYING = "Indexing", "Upgrading the index", "Tidying the library"
TIDY_EVERY = 100
"""Videos. Each leaves a fragment and a version in every table, and searches slow as these pile up."""


@dataclass
class IndexReport:
    """What became of each file."""

    indexed: list[Path] = field(default_factory=list)
    """New or changed."""
    cut_off: dict[Path, float] = field(default_factory=dict)
    """Those of the indexed that end before they should, and where."""
    recognised: list[Path] = field(default_factory=list)
    """Moved, renamed or copied: the library had the same video under another name."""
    unchanged: list[Path] = field(default_factory=list)
    upgraded: list[Path] = field(default_factory=list)
    """Those of the recognised and unchanged whose pictures were of format 1, and have been taken anew."""
    removed: list[Path] = field(default_factory=list)
    away: list[Path] = field(default_factory=list)
    """Out of reach, as on an unplugged drive, and kept."""
    failed: dict[Path, str] = field(default_factory=dict)

    def summary(self) -> str:
        names = {
            "cut_off": "of them cut off",
            "recognised": "moved or copied",
            "upgraded": "of them upgraded",
            "away": "out of reach and kept",
        }
        counts = [f"{len(paths):,} {names.get(name, name)}" for name, paths in vars(self).items() if paths]
        return ", ".join(counts) or "no videos"


class Indexing:
    def __init__(self, store: Store, finder: Finder, progress: Progress, cancelled: threading.Event) -> None:
        self._store, self._finder, self._progress, self._cancelled = store, finder, progress, cancelled
        self._report = IndexReport()
        self._before = {entry.path: entry for entry in store.entries()}
        heard_last = sorted(self._before.values(), key=lambda entry: not entry.unheard)
        self._known = {entry.content: entry for entry in heard_last if self._will_do(entry)}
        self._waiting: dict[str, list[Entry]] = {}
        """By content: the file that is being read, and its copies."""
        self._changes: dict[Path, Entry] = {}
        self._unsaved: list[Entry] = []
        self._shares: dict[Path, float] = {}
        """How much of each file under way has been read."""
        self._task, self._sizes = INDEXING, dict[Path, int]()
        self._bytes_done = self._bytes = 0.0
        self._counting = threading.Lock()

    def run(self, surveys: Sequence[Survey], ray: str | None, device: str) -> IndexReport:
        for path, entry in {path: one for survey in surveys for path, one in survey.found.items()}.items():
            before = self._before.get(path)
            if before and entry.stamp and entry.stamp == before.stamp and self._will_do(before):
                self._report.unchanged.append(path)
            else:
                self._changes[path] = entry
        try:
            with self._workers(ray, device) as workers:
                with self._reporting(INDEXING, self._changes.values()):
                    for path, outcome in workers.run(self._unread()):
                        self._take(self._waiting.pop(self._changes[path].content), outcome)
                self._save()
                self._remove_missing(surveys)  # Only now, so that a moved file has found its video.
                self._upgrade(workers)
        except BaseException:
            self._cancelled.set()  # Stops the other videos.
            raise
        self._progress(TIDYING, 0.0)
        self._store.tidy()
        self._progress(TIDYING, 1.0)
        return self._report

    def _workers(self, ray: str | None, device: str) -> AbstractContextManager[Workers]:
        if ray:
            return cluster(ray, partial(recorder, self._finder.speech), device)
        return nullcontext(local(self._record, LANES))

    def _record(self, path: Path, pictures_only: bool = False) -> Recording:
        return record(self._finder, path, pictures_only, partial(self._advance, path), self._cancelled)

    def _will_do(self, entry: Entry) -> bool:
        return not (entry.unheard and self._finder.speech)

    def _unread(self) -> Iterator[tuple[Path]]:
        """The files that have to be read. The others are settled on the way."""
        for path, entry in self._changes.items():
            if self._cancelled.is_set():
                raise CancelledError
            try:
                entry = self._changes[path] = replace(entry, content=content_of(path))
            except OSError as error:
                self._fail(entry, unreadable(path, error))
                continue
            if entry.content in self._known:
                self._recognise(entry)
            elif entry.content in self._waiting:
                self._waiting[entry.content].append(entry)
            else:
                self._waiting[entry.content] = [entry]
                yield (path,)

    def _take(self, copies: list[Entry], outcome: Recording | InputError) -> None:
        first = copies[0]
        if isinstance(outcome := _unless_changed(first, outcome), InputError):
            for entry in copies:
                self._fail(entry, InputError(str(outcome).replace(first.path.name, entry.path.name)))
            return
        (video,) = self._store.add([outcome])
        entry = replace(first, video=video, duration=outcome.duration, unheard=outcome.unheard)
        self._known[entry.content] = entry
        self._keep(entry, self._report.indexed)
        if outcome.cut_off:
            self._report.cut_off[entry.path] = outcome.duration
        for copy in copies[1:]:
            self._recognise(copy)
        self._save()
        if len(self._report.indexed) % TIDY_EVERY == 0:
            self._store.tidy(keep={entry.video for entry in self._known.values()})

    def _recognise(self, entry: Entry) -> None:
        known, before = self._known[entry.content], self._before.get(entry.path)
        entry = replace(entry, video=known.video, duration=known.duration, unheard=known.unheard)
        self._keep(
            entry,
            self._report.unchanged if before and before.video == known.video else self._report.recognised,
        )

    def _keep(self, entry: Entry, outcome: list[Path]) -> None:
        outcome.append(entry.path)
        if entry != self._before.get(entry.path):
            self._unsaved.append(entry)
        self._advance(entry.path, 1.0)

    def _fail(self, entry: Entry, error: InputError) -> None:
        self._report.failed[entry.path] = str(error)
        before = self._before.get(entry.path)
        if before and entry.is_available() and not before.is_available():
            self._store.remove([before])  # Its moments are those of a video that is no longer there.
        self._advance(entry.path, 1.0)

    def _save(self) -> None:
        self._store.put(self._unsaved)
        self._unsaved = []

    def _remove_missing(self, surveys: Sequence[Survey]) -> None:
        report, entries = self._report, dict(self._before)
        moved = {self._changes[path].content for path in report.recognised}
        for survey in surveys:
            report.failed |= {path: str(error) for path, error in survey.failed.items()}
            deleted, away = survey.missing(entries.values(), moved)
            self._store.remove(deleted)
            report.removed += [entry.path for entry in deleted if entry.content not in moved]
            report.away += [entry.path for entry in away]
            for entry in deleted + away:
                del entries[entry.path]

    def _upgrade(self, workers: Workers) -> None:
        """A video keeps its number and its lines, so its copies gain too, and no speech is heard again."""
        here = {*self._report.unchanged, *self._report.recognised}
        files = {one.video: one for one in self._store.entries(self._store.outdated()) if one.path in here}
        entries = {entry.path: entry for entry in files.values()}
        with self._reporting(UPGRADING, entries.values()):
            for path, outcome in workers.run((path, True) for path in entries):
                if isinstance(outcome := _unless_changed(entries[path], outcome), InputError):
                    self._report.failed[path] = str(outcome)
                elif outcome.pictures:
                    self._store.replace_pictures(entries[path].video, outcome.pictures)
                    self._report.upgraded.append(path)
                    if len(self._report.upgraded) % TIDY_EVERY == 0:
                        self._store.tidy()
                self._advance(path, 1.0)
                if self._cancelled.is_set():
                    raise CancelledError

    @contextmanager
    def _reporting(self, task: str, entries: Iterable[Entry]) -> Iterator[None]:
        self._task, self._sizes = task, {entry.path: entry.size + 1 for entry in entries}
        self._shares, self._bytes_done, self._bytes = {}, 0.0, sum(self._sizes.values())
        try:
            yield
        finally:
            self._progress(task, 1.0)

    def _advance(self, path: Path, share: float) -> None:
        with self._counting:
            self._bytes_done += (share - self._shares.get(path, 0)) * self._sizes[path]
            self._shares[path] = share
            self._progress(self._task, min(self._bytes_done / self._bytes, 0.999))


def _unless_changed(entry: Entry, outcome: Recording | InputError) -> Recording | InputError:
    if isinstance(outcome, Recording) and not entry.is_available():
        return InputError(f"{entry.path.name} changed while it was being read; index it again.")
    return outcome
