"""Says which of a library's videos are worth searching for a query, and where."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Protocol

from grounding.finder import Finder
from grounding.library.rows import Entry
from grounding.library.store import Hit, Store
from grounding.library.stretches import Stretch
from grounding.query import Query
from grounding.search.seen.query import EncodedQuery
from grounding.vocabulary import Vocabulary

HITS_AT_ONCE = 400

Retrieval = Callable[[Store, Collection[int]], list[Hit]]
"""Takes the videos to leave out, and gives `HITS_AT_ONCE` hits, best first."""


class Reader(Protocol):
    def __call__[T](self, read: Callable[[Store], T]) -> T | None:
        """Runs `read` on the tables as they are now, if there are any yet."""


def by_pictures(finder: Finder, query: Query) -> Retrieval:
    vector = EncodedQuery.of(query, finder.encoders.pictures, Vocabulary([])).embedding
    return lambda store, without: store.nearest("pictures", vector, HITS_AT_ONCE, without)


def by_lines(finder: Finder, query: Query) -> list[Retrieval]:
    """By their meaning, and by their words."""
    vector = finder.encoders.sentences.embed_query(query.text)
    return [
        lambda store, without: store.nearest("lines", vector, HITS_AT_ONCE, without),
        lambda store, without: store.matching(query.text, HITS_AT_ONCE, without),
    ]


def stretches(read: Reader, retrieval: Retrieval) -> Iterator[Stretch]:
    """The stretch around each video's best hit, best first, until there are no more.

    One long video can take every hit, so each round leaves out the videos of the rounds before.
    """
    met: set[int] = set()
    while hits := read(lambda store: retrieval(store, met)):
        best = dict(reversed(hits))
        entries = _one_file_each(read(partial(Store.entries, videos=best)) or [])
        for video in dict.fromkeys(video for video, _ in hits):
            if video in entries:
                yield Stretch.around(entries[video], best[video])
        met.update(best)


def _one_file_each(entries: list[Entry]) -> dict[int, Entry]:
    """Of a video's copies, the first that is at hand."""
    chosen: dict[int, Entry] = {}
    for entry in entries:
        rival = chosen.get(entry.video)
        if rival is None or (not rival.is_available() and entry.is_available()):
            chosen[entry.video] = entry
    return chosen
