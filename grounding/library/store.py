"""The LanceDB tables: one row for each file, each kept picture and each line of subtitles or speech.

A video's pictures and lines are written before the file that points at them, under a number that nothing
else has. So a kill leaves at worst rows that no file points at, which searches pass over and `tidy` removes.
Filters hold numbers and digests only, never a path or a query.
"""

import os
import secrets
from collections.abc import Collection, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.expr import col
from lancedb.index import FTS, BTree, IvfRq
from lancedb.query import MatchQuery

from extractors.pictures.pictures import Pictures
from extractors.text.cue import Cue
from grounding.library.recording import Recording
from grounding.library.rows import (
    SCHEMAS,
    Entry,
    entry_of,
    file_row,
    line_rows,
    name_of,
    picture_rows,
    timing_of,
    vectors_of,
)
from grounding.search.said.words import split_words

INDEXED_FROM_ROWS = 20_000
"""Fewer vectors than this, about three hours of moving pictures, are simply all compared."""
COMPRESSION = IvfRq("dot", num_partitions=16, num_bits=3, max_iterations=12, sample_rate=64)
EVERY_PARTITION, REFINE = 1 << 16, 2
"""A sentence lies far from all pictures, so the nearest partitions often lack its best. Every vector is
compared in 3 bits a number instead, which is quick enough, and twice as many as are wanted then in full."""
ROWS_PER_FRAGMENT = 50_000
"""Compaction rewrites only fragments smaller than this, so its cost does not grow with the library."""
INDEX_CACHE_BYTES, METADATA_CACHE_BYTES = 1 << 30, 1 << 27

Hit = tuple[int, float]
"""A video's number, and a time in it."""


class Store:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        database = lancedb.connect(
            folder / "tables",
            read_consistency_interval=timedelta(0),
            session=lancedb.Session(INDEX_CACHE_BYTES, METADATA_CACHE_BYTES),
        )
        self.tables = {
            name: database.create_table(name, schema=schema)
            if create and not _has_table(folder, name)
            else database.open_table(name)
            for name, schema in SCHEMAS.items()
        }
        if create and "time" not in self.tables["pictures"].schema.names:
            self.tables["pictures"].add_columns(SCHEMAS["pictures"].field("time"))

    @staticmethod
    def exists(folder: Path) -> bool:
        """A library's first writer makes the tables in order."""
        return _has_table(folder, "lines")

    def entries(self, videos: Collection[int] | None = None) -> list[Entry]:
        """In order of path: all of them, or those of some videos."""
        query = self.tables["files"].search()
        rows = (query if videos is None else query.where(col("video").isin([0, *videos]))).to_list()
        return sorted(map(entry_of, rows), key=lambda entry: entry.path)

    def entry(self, path: Path) -> Entry | None:
        return next(
            map(entry_of, self.tables["files"].search().where(col("name") == name_of(path)).to_list()), None
        )

    def folders(self) -> list[tuple[Path, int, float]]:
        """Each with how many files it has, and their seconds."""
        rows = self.tables["files"].search().select(["folder", "duration"]).to_arrow()
        totals = rows.group_by("folder").aggregate([("duration", "count"), ("duration", "sum")]).to_pylist()
        return sorted(
            (Path(os.fsdecode(row["folder"])), row["duration_count"], row["duration_sum"]) for row in totals
        )

    def count_videos(self) -> int:
        """Copies count once."""
        return len(self._videos("files"))

    def has_lines(self) -> bool:
        return self.tables["lines"].count_rows() > 0

    def nearest(self, table: str, vector: np.ndarray, count: int, without: Collection[int] = ()) -> list[Hit]:
        query: Any = self.tables[table].search(vector)
        query = query.distance_type("dot").nprobes(EVERY_PARTITION).refine_factor(REFINE)
        return _hits(query.select(["video", "start", "_distance"]), count, without)

    def matching(self, text: str, count: int, without: Collection[int] = ()) -> list[Hit]:
        """The lines that share the most telling words with the text, which is never read as syntax."""
        if not (words := " ".join(split_words(text))):
            return []
        query = self.tables["lines"].search(MatchQuery(words, "words"))  # type: ignore[call-arg]
        return _hits(query.select(["video", "start", "_score"]), count, without)

    def pictures(self, video: int, start: float, end: float) -> Pictures | None:
        """Those that stand for this time, on a clock that starts with it."""
        table = self.tables["pictures"]
        columns = [name for name in table.schema.names if name != "vector"]
        rows = table.search().where(col("video") == video).select(columns).to_arrow().sort_by("start")
        if not len(rows):
            return None
        starts, times, cuts = timing_of(rows)
        first = int(np.searchsorted(starts, start, "right")) - 1
        kept = slice(first, int(np.searchsorted(starts, end)))
        stored = rows["start"].to_numpy()[kept]
        vectors = self._between("pictures", video, stored[0], np.nextafter(stored[-1], np.inf)).sort_by(
            "start"
        )
        if not np.array_equal(vectors["start"].to_numpy(), stored):
            raise RuntimeError("An indexer has just replaced these pictures.")
        borders = np.r_[start, starts[kept][1:], end] - start
        shown = (times[kept] - start).clip(borders[:-1], borders[1:])
        return Pictures(borders, shown, cuts[kept], vectors_of(vectors))

    def lines(self, video: int, start: float, end: float) -> tuple[list[Cue], np.ndarray]:
        rows = self._between("lines", video, start, end).sort_by("number")
        return [Cue(**row) for row in rows.select(["start", "end", "text"]).to_pylist()], vectors_of(rows)

    def add(self, recordings: Sequence[Recording]) -> list[int]:
        """Gives each video's number."""
        videos = {1 + secrets.randbits(62): recording for recording in recordings}
        for name, rows in (
            (
                "pictures",
                [picture_rows(video, one.pictures) for video, one in videos.items() if one.pictures],
            ),
            ("lines", [line_rows(video, one) for video, one in videos.items() if one.cues]),
        ):
            if rows:
                self.tables[name].add(pa.concat_tables(pa.table(one, SCHEMAS[name]) for one in rows))
        return list(videos)

    def outdated(self) -> set[int]:
        """The videos whose pictures are of format 1. Writers only."""
        return self._videos("pictures", "time IS NULL")

    def replace_pictures(self, video: int, pictures: Pictures) -> None:
        """In one commit, so that a kill leaves the old ones or the new."""
        merge = self.tables["pictures"].merge_insert(["video", "time"]).when_not_matched_insert_all()
        rows = pa.table(picture_rows(video, pictures), SCHEMAS["pictures"])
        merge.when_not_matched_by_source_delete(f"video = {video:d}").execute(rows)

    def put(self, entries: Sequence[Entry]) -> None:
        rows = [file_row(entry) for entry in entries]
        if rows:
            merge = self.tables["files"].merge_insert("name").when_matched_update_all()
            merge.when_not_matched_insert_all().execute(pa.Table.from_pylist(rows, SCHEMAS["files"]))

    def remove(self, entries: Sequence[Entry]) -> None:
        if entries:
            self.tables["files"].delete(col("name").isin([name_of(entry.path) for entry in entries]))

    def tidy(self, keep: Collection[int] = ()) -> None:
        """Drops what no file points at, brings the indexes up to date and frees the disk. Writers only.

        `keep` names videos that a file may yet point at.
        """
        used = self._videos("files") | set(keep)
        for name, table in self.tables.items():
            if unused := self._videos(name) - used:
                table.delete(col("video").isin(unused))
            if len(table.list_versions()) > 1:
                table.optimize(
                    cleanup_older_than=timedelta(milliseconds=1),  # Readers who lose a version start again.
                    delete_unverified=True,
                    compaction_options={"target_rows_per_fragment": ROWS_PER_FRAGMENT},
                )
            if name != "files":
                self._make_indexes(name)

    def _make_indexes(self, name: str) -> None:
        table = self.tables[name]
        rows, made = table.count_rows(), {index.name for index in table.list_indices()}
        if name == "lines" and rows and "words" not in made:
            plain = FTS(base_tokenizer="whitespace", stem=False, remove_stop_words=False, ascii_folding=False)
            table.create_index("words", config=plain, name="words")
        if rows >= INDEXED_FROM_ROWS and "vector" not in made:
            table.create_index("video", config=BTree(), name="video")
            table.create_index("vector", config=COMPRESSION, name="vector")

    def _videos(self, name: str, where: str = "true") -> set[int]:
        rows = self.tables[name].search().where(where).select(["video"]).to_arrow()
        return set(rows["video"].unique().to_pylist())

    def _between(self, table: str, video: int, start: float, end: float) -> pa.Table:
        where = (col("video") == video) & (col("start") >= float(start)) & (col("start") < float(end))
        return self.tables[table].search().where(where).to_arrow()


def _has_table(folder: Path, name: str) -> bool:
    return any(folder.glob(f"tables/{name}.lance/_versions/*.manifest"))


def _hits(query: Any, count: int, without: Collection[int]) -> list[Hit]:
    if without:
        query = query.where(~col("video").isin(without))
    return [(row["video"], row["start"]) for row in query.limit(count).to_list()]
