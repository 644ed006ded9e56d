"""The Library tab's Python half: what library.js may ask of the server."""

from __future__ import annotations

import os
import secrets
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.answers import every_moment
from app.bridge.news import Board
from app.bridge.view import Action, View
from app.library.indexer import Indexer, shown
from app.library.thumbnails import thumbnail
from app.search.tab import SearchTab
from app.server.uploads import uploaded
from extractors.errors import InputError
from extractors.text.cue import Cue

if TYPE_CHECKING:
    from grounding.library.library import Library

SHOWN = 12
"""Guesses fill the results up to this many."""


class LibraryTab:
    """Visitors know a file by a secret handle. On a public server they neither give nor see a path."""

    def __init__(self, search: SearchTab, path: Path | None) -> None:
        self._search, self._gate, self._path = search, search.gate, path
        self.indexer = Indexer()
        self._handles: dict[Path, str] = {}
        self._paths: dict[str, Path] = {}
        self._cues: dict[Path, list[Cue]] = {}
        if path and not self.library.exists() and self._gate.public:
            raise InputError(f"There is no library at {path}; make one with `scrubless index`.")

    @cached_property
    def library(self) -> Library:
        from grounding.library.library import Library  # LanceDB is slow to import.

        return Library(self._path, self._search.finder)

    def view(self) -> View | None:
        """The operator's own library is not for strangers, unless it was named."""
        if self._gate.public and not self._path:
            return None
        slow: dict[str, Action] = {"search": self.search, "thumbnail": self.thumbnail}
        actions = {name: self._gate.queued(action) for name, action in slow.items()}
        actions |= {"contents": self.contents, "offer": self.offer}
        if self._gate.public:
            actions = {name: self._discreet(action) for name, action in actions.items()}
        else:
            actions |= {
                "index": lambda session, folder: self.indexer.start(self.library, self._folder(folder)),
                "forget": self.forget,
                "stop": lambda session: self.indexer.stop(),
            }
        topics = {"library": lambda session: Board(partial(actions["contents"], session))}
        return View("Library", "library/library.js", actions, topics, {"public": self._gate.public})

    def contents(self, session: str) -> dict[str, Any]:
        work = self.indexer.status()  # Read first: once it says that the work is over, all of it is counted.
        folders = self.library.folders()
        totals = {
            "videos": sum(one.videos for one in folders),
            "seconds": sum(one.seconds for one in folders),
        }
        if self._gate.public:
            return totals
        listed = [
            {"handle": self._handle(one.path), "path": shown(one.path), "videos": one.videos}
            for one in folders
        ]
        return totals | {"folders": listed, "work": work, "place": shown(self.library.path)}

    def search(self, session: str, query: dict[str, str]) -> dict[str, Any]:
        wanted = uploaded(query["picture"]) if "picture" in query else str(query["text"])
        answer = self.library.search(wanted, top=SHOWN)
        moments = [
            vars(moment)
            | {"video": self._handle(moment.video), "name": shown(moment.video.name)}
            | {"folder": None if self._gate.public else shown(moment.video.parent)}
            | {"guess": guess}
            for moment, guess in every_moment(answer)
        ]
        return {"found": answer.found, "check": answer.check, "moments": moments}

    def thumbnail(self, session: str, handle: str, seconds: float) -> str | None:
        return thumbnail(self._file(handle), float(seconds))

    def offer(self, session: str, handle: str) -> str:
        """A token that the Search tab opens. The library's words go with it, so speech is not heard again."""
        path = self._file(handle)
        if (cues := self.library.cues(path)) != self._cues.get(path):
            self._cues[path] = cues  # Every token keeps its cues, so those of one file share a list.
        return self._search.offer(path, self._cues[path] or None)

    def forget(self, session: str, handle: str) -> None:
        self.indexer.check_idle()
        self.library.forget(self._file(handle))

    def _handle(self, path: Path) -> str:
        handle = self._handles.setdefault(path, secrets.token_urlsafe())
        self._paths[handle] = path
        return handle

    def _file(self, handle: str) -> Path:
        if handle not in self._paths:
            raise InputError("These results have expired: search again.")
        return self._paths[handle]

    def _folder(self, typed: str) -> Path:
        """From a listed folder's handle, or a path as a file manager copies it: perhaps in quotes."""
        if not (name := typed.strip().strip("\"'")):
            raise InputError("Name the folder that holds your videos.")
        return self._paths.get(typed) or Path(typed if os.path.isdir(typed) else name)  # noqa: PTH112

    def _discreet(self, action: Action) -> Action:
        def call(*arguments: Any) -> Any:
            try:
                return action(*arguments)
            except InputError as error:
                if any(str(path) in str(error) for path in (self.library.path, *self._handles)):
                    raise RuntimeError(error) from None  # It goes to the operator's log.
                raise

        return call
