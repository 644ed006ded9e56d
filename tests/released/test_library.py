"""The library's videos are not there, as when their drive is unplugged."""

from pathlib import Path

import lancedb
import numpy as np
import pytest

from grounding.library.store import Store
from grounding.spans import iou
from scrubless import Library

VIDEOS = Path("/tmp/videos")


@pytest.fixture(scope="module")
def written(format_1):
    """Each table's rows, read without Scrubless."""
    database = lancedb.connect(format_1 / "library" / "tables")
    return {name: database.open_table(name).to_arrow().to_pylist() for name in ("files", "pictures", "lines")}


@pytest.fixture(scope="module")
def library(format_1, written, finder):
    return Library(format_1 / "library", finder)


def test_every_row_is_kept(library, written):
    assert [(folder.path, folder.videos, folder.seconds) for folder in library.folders()] == [(VIDEOS, 2, 66)]
    store = Store(library.path)
    entries = {bytes(entry.path): entry for entry in store.entries()}
    assert len(entries) == len(written["files"]) == 2
    for file in written["files"]:
        entry = entries[file["path"]]
        for field in file.keys() - {"name"}:
            value = getattr(entry, field)
            assert (bytes(value) if isinstance(value, Path) else value) == file[field], field

        pictures, lines = (
            sorted(
                (row for row in written[table] if row["video"] == entry.video), key=lambda row: row["start"]
            )
            for table in ("pictures", "lines")
        )
        held = store.glance(entry.video, 0, entry.duration)
        assert np.array_equal(held.embeddings, [row["vector"] for row in pictures])
        np.testing.assert_array_equal(held.steps, [row["start"] for row in pictures])
        np.testing.assert_array_equal(held.cuts, [row["cut"] for row in pictures])

        cues, vectors = store.lines(entry.video, 0, entry.duration)
        assert [(cue.start, cue.end, cue.text) for cue in cues] == [
            (row["start"], row["end"], row["text"]) for row in lines
        ]
        assert vectors.tolist() == [row["vector"] for row in lines]


@pytest.mark.parametrize(
    ("query", "video", "span"),
    [
        ("a cat", "example.mp4", (7, 13)),
        ("a rocket on the launch pad", "example.mp4", (28, 36)),
        ("grass", "été/garden.mp4", (6, 13)),
        ("the price of parking", "example.mp4", (13.7, 18.77)),
    ],
)
def test_it_answers_unplugged(library, query, video, span):
    answer = library.search(query)
    best = answer.moments[0]
    assert answer.found
    assert (best.video, best.available) == (VIDEOS / video, False)
    assert iou((best.start, best.end), span) > 0.5
