"""The columns of a library's tables, and how files, pictures and lines become rows."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from extractors.cache import digest
from extractors.encoders import sentences
from extractors.encoders.default import picture_encoder
from extractors.pictures.pictures import Pictures
from grounding.library.recording import Recording
from grounding.search.said.words import split_words

PATHS = ("path", "folder", "drive")
SCHEMAS = {
    "files": pa.schema(
        dict.fromkeys(PATHS, pa.binary())
        | dict.fromkeys(("name", "stamp", "content", "disk"), pa.string())
        | dict.fromkeys(("size", "modified", "video"), pa.int64())
        | {"duration": pa.float64(), "unheard": pa.bool_()}
    ),
    "pictures": pa.schema(
        {"video": pa.int64(), "start": pa.float64(), "cut": pa.float64()}
        | {"vector": pa.list_(pa.float16(), picture_encoder().width), "time": pa.float64()}
    ),
    "lines": pa.schema(
        {"video": pa.int64(), "start": pa.float64(), "end": pa.float64(), "number": pa.int32()}
        | {"text": pa.string(), "words": pa.string(), "vector": pa.list_(pa.float16(), sentences.WIDTH)}
    ),
}
"""A picture stands for the seconds from its `start` to the next one's, and its own frame is at `time`.
`cut` is when its shot begins, if that is after the picture before it, and otherwise NaN."""


@dataclass(frozen=True)
class Entry:
    """A file that has been indexed. Copies of one video share its number."""

    path: Path
    folder: Path
    """The one that was named to index it."""
    drive: Path
    """Where its disk was mounted."""
    size: int
    modified: int
    stamp: str
    """Changes whenever the file or its subtitles may have."""
    content: str
    """Changes when they really have."""
    video: int = 0
    duration: float = 0.0
    unheard: bool = False
    disk: str = ""
    """Tells apart the disks that take turns at one `drive`. Empty for the system's own."""

    def is_available(self) -> bool:
        """Whether the file is there now, as it was when indexed."""
        try:
            stat = self.path.stat()
        except OSError:
            return False
        return (stat.st_size, stat.st_mtime_ns) == (self.size, self.modified)


def name_of(path: Path) -> str:
    """What a filter knows a path by."""
    return digest(os.fsencode(path).hex())


def file_row(entry: Entry) -> dict[str, Any]:
    return (
        asdict(entry)
        | {key: os.fsencode(getattr(entry, key)) for key in PATHS}
        | {"name": name_of(entry.path)}
    )


def entry_of(row: dict[str, Any]) -> Entry:
    del row["name"]
    row.update({key: Path(os.fsdecode(row[key])) for key in PATHS})
    return Entry(**row)


def picture_rows(video: int, pictures: Pictures) -> dict[str, Any]:
    starts = pictures.borders[:-1]
    return {
        "video": [video] * len(starts),
        "start": starts,
        "cut": np.where(pictures.cuts, starts, np.nan),
        "vector": _column(pictures.embeddings),
        "time": pictures.times,
    }


def timing_of(rows: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts, times and cuts of all of a video's pictures, from its rows in order.

    Format 1 has no `time`: it took a picture in the second after `start`, and the next some seconds later.
    """
    starts, cuts = rows["start"].to_numpy(), rows["cut"].to_numpy()
    if "time" in rows.column_names and not rows["time"].null_count:
        return starts, rows["time"].to_numpy(), ~np.isnan(cuts)
    times = starts + 0.5
    borders = np.where(np.isnan(cuts[1:]), (times[:-1] + times[1:]) / 2, cuts[1:])
    return np.r_[0, borders], times, np.r_[True, ~np.isnan(cuts[1:])]


def line_rows(video: int, recording: Recording) -> dict[str, Any]:
    cues = recording.cues
    words = [" ".join(split_words(cue.text)) for cue in cues]
    return {name: [getattr(cue, name) for cue in cues] for name in ("start", "end", "text")} | {
        "video": [video] * len(cues),
        "number": range(len(cues)),
        "words": [" ".join(words[line : line + 2]) for line in range(len(cues))],  # A phrase may run on.
        "vector": _column(recording.cue_embeddings),
    }


def _column(vectors: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(vectors.astype(np.float16).ravel(), vectors.shape[1])


def vectors_of(rows: pa.Table) -> np.ndarray:
    column = rows["vector"].combine_chunks()
    return column.flatten().to_numpy().reshape(len(rows), column.type.list_size).astype(np.float32)
