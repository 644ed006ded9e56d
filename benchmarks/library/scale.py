"""How a search's time, memory and fidelity change as a library grows.

    python -m benchmarks.library.scale DATA --work DIR

The libraries hold real embeddings, perturbed and repeated. They are built once and kept in DIR.
"""

import argparse
import json
import resource
import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from extractors.pictures.pictures import Pictures
from extractors.progress import silent
from extractors.runtime.worker import run_isolated
from extractors.text.cue import Cue
from extractors.text.subtitles.files import read_subtitles
from extractors.vectors import unit
from grounding.evaluation.labels import read_labels
from grounding.finder import Finder
from grounding.library import home
from grounding.library.library import Library
from grounding.library.recording import Recording, record
from grounding.library.retrieval import HITS_AT_ONCE
from grounding.library.rows import Entry
from grounding.library.store import Store

VIDEO_SECONDS = 600
TALKING_EVERY = 4
VIDEOS_AT_ONCE = 60
NOISE = 0.4
"""Times the difference of two real embeddings, which keeps the shape of their spread."""
PODCASTS, QUERIES, TIMED = 4, 50, 12


class Material:
    """Real embeddings, and the queries with theirs: sentences for the pictures, titles for the lines."""

    def __init__(self, data: Path) -> None:
        finder = Finder(speech=False)
        encoders, paths = finder.encoders, sorted((data / "shots/videos").iterdir())
        self.films = [film for path in paths if (film := record(finder, path, pictures_only=True).pictures)]
        self.embeddings = np.concatenate([film.embeddings for film in self.films])
        podcasts = data / "spoken/datatalks"
        labels = read_labels(podcasts / "val.jsonl")[0]
        vids = list(dict.fromkeys(label.vid for label in labels))[:PODCASTS]
        self.talks = [read_subtitles(next((podcasts / "subtitles").glob(f"{vid}.*"))) for vid in vids]
        self.lines = [encoders.sentences.embed_lines([cue.text for cue in cues]) for cues in self.talks]
        captions = [label.query for label in read_labels(data / "shots/val.jsonl")[0]][::2][:QUERIES]
        titles = [label.query for label in labels if label.vid in vids][::2][:QUERIES]
        self.texts = [text for pair in zip(captions, titles, strict=False) for text in pair]
        self.queries = {
            "pictures": encoders.pictures.embed_texts(captions),
            "lines": np.array([encoders.sentences.embed_query(title) for title in titles]),
        }

    def video(self, number: int) -> Recording:
        rng = np.random.default_rng(number)
        films = [self.films[index] for index in rng.integers(len(self.films), size=40)]
        starts = np.cumsum(np.concatenate([[0], *(np.diff(film.borders) for film in films)]))
        borders = np.r_[starts[starts < VIDEO_SECONDS - 0.1], VIDEO_SECONDS]
        cuts, embeddings = (
            np.concatenate([getattr(film, name) for film in films])[: len(borders) - 1]
            for name in ("cuts", "embeddings")
        )
        shots = np.cumsum(cuts)
        noise = _noise(self.embeddings, shots[-1] + 1, rng)[shots]  # By the shot, so that shots stay whole.
        pictures = Pictures(borders, (borders[:-1] + borders[1:]) / 2, cuts, unit(embeddings + noise))
        if number % TALKING_EVERY:
            return Recording(VIDEO_SECONDS, pictures)
        talk = rng.integers(len(self.talks))
        cues, lines = self.talks[talk], self.lines[talk]
        start = rng.uniform(0, cues[-1].end - VIDEO_SECONDS)
        rows = [row for row, cue in enumerate(cues) if start <= cue.start < start + VIDEO_SECONDS]
        said = [Cue(cues[row].start - start, cues[row].end - start, cues[row].text) for row in rows]
        return Recording(VIDEO_SECONDS, pictures, said, unit(lines[rows] + _noise(lines, len(rows), rng) / 2))


def _noise(real: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    first, second = real[rng.integers(len(real), size=(2, count))]
    return NOISE * (first - second)


def build(material: Material, folder: Path, hours: int) -> None:
    """Also finds each query's exact top 10, by comparing it with every vector as that is written."""
    numbers = range(hours * 3600 // VIDEO_SECONDS)
    shutil.rmtree(folder / "library", ignore_errors=True)
    places: dict[str, list[tuple[int, float]]] = {"pictures": [], "lines": []}
    scores: dict[str, list[np.ndarray]] = {"pictures": [], "lines": []}
    with home.writing(folder / "library", silent, threading.Event()):
        store = Store(folder / "library", create=True)
        for first in numbers[::VIDEOS_AT_ONCE]:
            batch = [material.video(number) for number in numbers[first : first + VIDEOS_AT_ONCE]]
            videos = store.add(batch)
            store.put(
                [Entry(folder / str(n), folder, folder, 0, 0, "", "", n, VIDEO_SECONDS) for n in videos]
            )
            for video, recording in zip(videos, batch, strict=True):
                for table, starts, vectors in _contents(recording):
                    places[table] += [(video, float(start)) for start in starts]
                    scores[table].append(vectors.astype(np.float32) @ material.queries[table].T)
        store.tidy()
    exact = {
        table: [
            [places[table][row] for row in np.argpartition(-one, 10)[:10]] for one in np.concatenate(parts).T
        ]
        for table, parts in scores.items()
    }
    queries = {table: vectors.tolist() for table, vectors in material.queries.items()}
    facts = {"texts": material.texts, "queries": queries, "exact": exact}
    (folder / "facts.json").write_text(json.dumps(facts))


def _contents(recording: Recording) -> Iterator[tuple[str, Any, np.ndarray]]:
    assert recording.pictures
    yield "pictures", recording.pictures.borders[:-1], recording.pictures.embeddings.astype(np.float16)
    yield "lines", [cue.start for cue in recording.cues], recording.cue_embeddings.astype(np.float16)


def measure(folder: Path) -> dict[str, Any]:
    facts = json.loads((folder / "facts.json").read_text())
    library, store = Library(folder / "library", Finder(check=False)), Store(folder / "library")
    library.search("a first query, which loads the models")
    seconds, matches = zip(*(_timed(library, text) for text in facts["texts"][:TIMED]), strict=True)
    row: dict[str, Any] = {
        "median query": "{:.2f} s ({:.2f})".format(*np.median(seconds, axis=0)),
        "slowest query": "{:.1f} s ({:.1f}), {:,} matches".format(
            *max(seconds), matches[seconds.index(max(seconds))]
        ),
    }
    del library._store  # So that the memory counted is one open library's.
    for table, vectors in facts["queries"].items():
        found = [set(store.nearest(table, np.array(vector), HITS_AT_ONCE)[:10]) for vector in vectors]
        shares = [
            len(hits & set(map(tuple, best))) / 10
            for hits, best in zip(found, facts["exact"][table], strict=True)
        ]
        row[f"top 10, {table}"] = f"{np.mean(shares):.1%}"
    disk = sum(path.stat().st_size for path in (folder / "library").rglob("*")) / 1e9
    rows = " + ".join(f"{store.tables[table].count_rows():,}" for table in facts["queries"])
    return {"pictures + lines": rows, **row, "memory": f"{_peak_gb():.2f} GB", "disk": f"{disk:.2f} GB"}


def _timed(library: Library, text: str) -> tuple[tuple[float, float], int]:
    wall, processor = time.perf_counter(), time.process_time()
    answer = library.search(text)
    return (time.perf_counter() - wall, time.process_time() - processor), len(answer.matches)


def _peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    from benchmarks.library import scale as library_scale  # Workers cannot import what is called __main__.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds shots/ and spoken/datatalks/")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--hours", type=int, nargs="+", default=[10, 100])
    args = parser.parse_args()
    print("Times are the clock's, with the processor's in brackets.\n")
    material = None
    for hours in args.hours:
        folder = args.work.absolute() / f"{hours}-hours"
        if not (folder / "facts.json").exists():
            material = material or library_scale.Material(args.data)
            run_isolated(library_scale.build, material, folder, hours, timeout=None, reuse=False)
        row = {"hours": f"{hours:,}"} | run_isolated(library_scale.measure, folder, timeout=None, reuse=False)
        if hours == args.hours[0]:
            print(f"| {' | '.join(row)} |\n{'| --- ' * len(row)}|")
        print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
