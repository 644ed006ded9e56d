"""Each visitor's desk. It outlasts a dropped connection and a reload."""

import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_data_path

from app.inspector.desk import Desk
from app.inspector.study import Inspection
from app.server import storage
from app.server.gate import IDLE_SECONDS, Gate
from extractors.errors import InputError
from grounding.finder import Finder

DESKS_PER_VISITOR = 4
"""A desk costs less than an open video."""


class Desks:
    def __init__(self, finder: Finder, opening: Inspection, gate: Gate) -> None:
        self._finder, self._opening, self._gate = finder, opening, gate
        self._desks: dict[str, Desk] = {}
        self._away: set[str] = set()
        self._latest: dict[str, str] = {}
        """By a browser tab's secret key, the session of the last page that it loaded."""
        self._label_folders: dict[str, Path] = {}
        """A public server's, by that key. Labels stay when their desk has to make way."""
        self._changing = threading.RLock()

    def __getitem__(self, session: str) -> Desk:
        if (desk := self._desks.get(session)) is None:
            raise InputError("This page has been open for longer than the server keeps its files: reload it.")
        desk.last_used = time.monotonic()
        return desk

    def sit(self, session: str, key: str) -> None:
        """A new page gets a desk of its own, laid out like the last: a duplicated tab has the same key."""
        key = f"{key:.64}"
        with self._changing:
            if session in self._desks:
                return
            earlier = self._latest.get(key, "")
            if earlier not in self._away:
                self._make_room()
            desk = Desk(
                self._finder, self._opening, self._label_folder(key), partial(self._gate.admit, session)
            )
            if earlier in self._desks:
                desk.take_over(self._desks[earlier])
            for evaluation in desk.evaluations:
                evaluation.forget_failure()
            self._desks[session], self._latest[key] = desk, session
            if earlier in self._away:
                self._end(earlier)

    def leave(self, session: str) -> None:
        with self._changing:
            if session in self._desks:
                self._away.add(session)
                self._desks[session].last_used = time.monotonic()

    def end_expired(self) -> None:
        with self._changing:
            for session, desk in list(self._desks.items()):
                if not desk.study.path.exists() or (self._gate.public and not desk.label_folder.exists()):
                    self._end(session)
                elif session in self._away and time.monotonic() - desk.last_used > IDLE_SECONDS:
                    desk.rest()
                    self._cancel_evaluations(desk)
            self._label_folders = {key: path for key, path in self._label_folders.items() if path.exists()}
            self._latest = {key: session for key, session in self._latest.items() if session in self._desks}

    def end_all(self) -> None:
        with self._changing:
            for session in list(self._desks):
                self._end(session)
        for evaluation in self._opening.evaluations:
            evaluation.cancel()

    def _label_folder(self, key: str) -> Path:
        if not self._gate.public:
            return self._opening.label_folder or user_data_path("scrubless") / "labels"
        if not (key in self._label_folders and self._label_folders[key].exists()):
            self._label_folders[key] = storage.new_folder()
        return self._label_folders[key]

    def _make_room(self) -> None:
        if len(self._desks) < DESKS_PER_VISITOR * self._gate.limits.visitors:
            return
        session = min(self._desks, key=lambda other: (other not in self._away, self._desks[other].last_used))
        desk = self._desks[session]
        if session not in self._away and time.monotonic() - desk.last_used < IDLE_SECONDS:
            raise InputError("This server has as many visitors as it takes: reload in a few minutes.")
        self._end(session)
        if self._gate.public and desk.label_folder not in {
            other.label_folder for other in self._desks.values()
        }:
            with suppress(OSError):
                desk.label_folder.rmdir()  # Only if no label was saved.

    def _end(self, session: str) -> None:
        self._away.discard(session)
        desk = self._desks.pop(session)
        desk.rest()
        self._cancel_evaluations(desk)

    def _cancel_evaluations(self, desk: Desk) -> None:
        """Those still under way that no other page waits for. A reload starts them again."""
        wanted = {
            evaluation
            for other in self._desks.values()
            if other is not desk
            for evaluation in other.evaluations
        }
        for evaluation in set(desk.evaluations) - wanted - set(self._opening.evaluations):
            evaluation.cancel()
