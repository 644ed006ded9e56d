"""`Library`: the way in to many videos at once, for the page, the command line and the API."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from extractors.errors import InputError
from extractors.progress import Progress
from extractors.text.cue import Cue
from grounding.finder import Finder
from grounding.library import home
from grounding.library.indexing import Indexing, IndexReport
from grounding.library.ranking import LibraryAnswer
from grounding.library.searching import Searching
from grounding.library.store import Store
from grounding.library.survey import Survey
from grounding.query import Query, QueryLike
from grounding.search.order import Ordered
from grounding.search.said.grounder import SpokenGrounder

LANCE_ERRORS = (RuntimeError, ValueError, OSError)
READS = 4
"""An indexer that tidies may delete the files under a reader, who then starts again on the new ones."""


@dataclass(frozen=True)
class IndexedFolder:
    path: Path
    videos: int
    seconds: float


class Library:
    """A folder that keeps all that searching needs. Many threads and processes may use it at once."""

    def __init__(self, path: str | Path | None = None, finder: Finder | None = None) -> None:
        """With no path, the user's own library. `finder` has the models, and says what is left out."""
        self.path = _resolve(user_data_path("scrubless") / "library" if path is None else path)
        home.check(self.path)
        self.finder = finder or Finder()
        self._store: Store | None = None

    def exists(self) -> bool:
        return home.check(self.path)

    def index(
        self,
        *folders: str | Path,
        ray: str | None = None,
        device: str = "auto",
        progress: Progress | None = None,
        cancelled: threading.Event | None = None,
    ) -> IndexReport:
        """Adds the folders' videos, or brings them up to date. What is finished stays, whatever stops it.

        With `ray`, a cluster's address, its workers read the videos on `device`.
        """
        progress, cancelled = progress or self.finder.encoders.progress, cancelled or threading.Event()
        places = [_resolve(folder) for folder in folders]
        for place in places:
            if not place.is_dir():
                raise InputError(
                    f"There is no folder {place}; check the name, and that its drive is connected."
                )
        with self._writing(progress, cancelled) as store:
            indexing = Indexing(store, self.finder, progress, cancelled)
            return indexing.run([Survey(place, store.entries()) for place in places], ray, device)

    def forget(self, folder: str | Path) -> int:
        """Takes a folder's files out of the library, and says how many there were. The files stay."""
        place = _resolve(folder)
        if not self._read(lambda store: any(one.path.is_relative_to(place) for one in store.entries())):
            raise InputError(f"The library holds nothing from {place}; check the name.")
        with self._writing(self.finder.encoders.progress, threading.Event()) as store:
            store.remove(entries := [one for one in store.entries() if one.path.is_relative_to(place)])
            store.tidy()
        return len(entries)

    def folders(self) -> list[IndexedFolder]:
        return [IndexedFolder(*row) for row in self._read(Store.folders) or []]

    def cues(self, video: str | Path) -> list[Cue]:
        """The subtitles or the transcript of one of the library's files, which must be as it was indexed."""

        def read(store: Store) -> list[Cue] | None:
            entry = store.entry(Path(video))
            return store.lines(entry.video, 0, entry.duration)[0] if entry and entry.is_available() else None

        if (cues := self._read(read)) is None:
            raise InputError("That video is unplugged, moved or changed: connect it, or index it again.")
        return cues

    def search(self, query: QueryLike, *, top: int = 5) -> LibraryAnswer:
        """Every match for a sentence or a picture, and `top` moments. Only the second look opens a video."""
        parsed = Query.parse(query)
        if top < 1:
            raise InputError(f"Cannot return {top} moments: ask for 1 or more.")
        if not isinstance(self.finder.grounder(), SpokenGrounder | Ordered):
            raise InputError("This checkpoint needs raw features, which a library lacks; use the model auto.")
        if not self.exists():
            raise InputError(f"There is no library at {self.path}; make one with `scrubless index`.")
        return Searching(self._read, self.finder, parsed).run(top)

    @contextmanager
    def _writing(self, progress: Progress, cancelled: threading.Event) -> Iterator[Store]:
        try:
            with home.writing(self.path, progress, cancelled):
                yield Store(self.path, create=True)
        except LANCE_ERRORS as error:
            cause = (
                "its disk is full" if "No space left" in str(error) else str(error).partition("\n")[0][:200]
            )
            raise InputError(
                f"The library {self.path} cannot be written ({cause}); mend that, and try again."
            ) from error

    def _read[T](self, read: Callable[[Store], T]) -> T | None:
        if not (self.exists() and Store.exists(self.path)):
            return None
        for _ in range(READS):
            try:
                self._store = self._store or Store(self.path)
                return read(self._store)
            except LANCE_ERRORS as error:
                self._store, cause = None, error
        raise InputError(f"The library {self.path} is damaged; index into a new folder.") from cause


def _resolve(path: str | Path) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))
