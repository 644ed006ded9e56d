"""One search of a library: retrieve videos, search each as `find` does, and check the best few."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.runtime.numpy_threads import one_numpy_thread
from grounding.answer import Check
from grounding.finder import Finder
from grounding.library.ranking import LibraryAnswer, Searched, answer_of, ranked
from grounding.library.retrieval import Reader, by_lines, by_pictures, stretches
from grounding.library.rows import Entry
from grounding.library.store import Store
from grounding.library.stretches import Stretch
from grounding.query import Query

SEEN_AT_ONCE, SAID_AT_ONCE = 12, 4
"""Videos. Another batch follows as long as the last one held a match."""
CHECKED_FILES = 3


class Searching:
    def __init__(self, read: Reader, finder: Finder, query: Query) -> None:
        self._read, self._finder, self._query = read, finder, query
        self._videos = read(Store.count_videos) or 0
        self._best: dict[int, Searched] = {}
        """By video, with the presence that it has on its own."""
        self._tried: set[Stretch] = set()

    @one_numpy_thread()
    def run(self, top: int) -> LibraryAnswer:
        read, finder, query = self._read, self._finder, self._query
        self._follow(stretches(read, by_pictures(finder, query)), SEEN_AT_ONCE)
        if query.picture is None and finder.grounder().listens and read(Store.has_lines):
            for retrieval in by_lines(finder, query):
                self._follow(stretches(read, retrieval), SAID_AT_ONCE)
        # A stretch only says whether a long video holds the thing. Its other matches may be anywhere.
        for one in self._ranked():
            if one.findings.matches and (whole := self._search(Stretch.whole(one.stretch.entry))):
                self._best[whole.stretch.entry.video] = whole
        check = self._check() if finder.check else "off"
        return answer_of(query.text, self._ranked(), top, check)

    def _ranked(self) -> list[Searched]:
        return ranked(list(self._best.values()), self._videos)

    def _follow(self, retrieved: Iterator[Stretch], at_once: int) -> None:
        while batch := list(islice(retrieved, at_once)):
            for one in filter(None, map(self._search, batch)):
                rival = self._best.setdefault(one.stretch.entry.video, one)
                if one.findings.presence > rival.findings.presence:
                    self._best[one.stretch.entry.video] = one
            holders = {one.stretch.entry.video for one in self._ranked() if one.findings.matches}
            if not any(stretch.entry.video in holders for stretch in batch):
                return

    def _search(self, stretch: Stretch, *, second_look: bool = False) -> Searched | None:
        """None if that has been done, or if an indexer has just taken the video out."""
        if stretch in self._tried and not second_look:
            return None
        self._tried.add(stretch)
        source = self._read(stretch.read)
        if not (source and (source.pictures or (source.cues and self._finder.grounder().listens))):
            return None
        if second_look:
            source = replace(source, media=probe(stretch.entry.path))
        findings = self._finder.grounder().search(source, replace(self._query, second_look=second_look))
        return Searched(stretch, findings) if findings.candidates else None

    def _check(self) -> Check:
        """Gives the best few files the second look, and says what became of it."""
        entries = [one.stretch.entry for one in self._ranked()]
        checks = {entry.video: self._look_again(entry) for entry in entries[:CHECKED_FILES]}
        if "done" not in checks.values():
            return next(iter(checks.values()), "needless")
        # A lookalike must not overtake those that were refused, merely by not having been looked at.
        ceiling = max(self._best[video].findings.presence for video in checks)
        for video, one in self._best.items():
            self._best[video] = one.with_presence(min(one.findings.presence, ceiling))
        return "unavailable" if checks.get(self._ranked()[0].stretch.entry.video) == "unavailable" else "done"

    def _look_again(self, entry: Entry) -> Check:
        if (check := self._best[entry.video].findings.check) != "pending":
            return check
        with suppress(InputError):  # The stored answer stands if the file cannot be read.
            if entry.is_available() and (one := self._search(Stretch.whole(entry), second_look=True)):
                self._best[entry.video] = one
                return one.findings.check
        return "unavailable"
