"""The reels as one library: is the right moment of the right video among the first answers?

python -m benchmarks.library.accuracy DATA --work DIR
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.accuracy.seen import mean_figure
from grounding.evaluation.labels import Label, read_labels
from grounding.finder import Finder
from grounding.library.library import Library
from grounding.library.ranking import Grounded, LibraryAnswer, rank
from grounding.library.store import Store
from grounding.library.stretches import Stretch
from grounding.query import Query
from grounding.spans import iou

TOP = 5


def overlaps(label: Label, answer: LibraryAnswer) -> np.ndarray:
    """(TOP,) each moment's IoU with the truth: 0 in another video."""
    each = [
        iou(label.windows, (one.start, one.end)).max() * (one.video.stem == label.vid)
        for one in answer.moments
    ]
    return np.pad(each, (0, TOP - len(each)))


def row(name: str, labels: Sequence[Label], answers: Sequence[LibraryAnswer]) -> str:
    """With 95% intervals, bootstrapped over videos."""
    ious = np.array([overlaps(label, answer) for label, answer in zip(labels, answers, strict=True)])
    cells = [mean_figure(hits, labels) for hits in (ious[:, 0] >= 0.5, ious.max(axis=1) >= 0.5)]
    right = ious[:, 0][ious[:, 0] > 0]
    found = np.mean([answer.found for answer in answers])
    return f"| {name} | {' | '.join(cells)} | {100 * right.mean():.1f} | {100 * found:.1f} |"


def every_video(library: Library, labels: Sequence[Label], *, files: bool) -> list[LibraryAnswer]:
    """Grounds each query in each video: in what the library holds, or in the file, as `find` does."""
    store, grounder = Store(library.path), library.finder.grounder()
    stretches = [Stretch(entry, 0, entry.duration) for entry in store.entries()]
    sources = [library.finder.open(one.entry.path).source if files else one.read(store) for one in stretches]
    answers = []
    for label in labels:
        query = Query(label.query)
        grounded = [
            Grounded(*pair, library.wanted(query), grounder.ground(pair[1], query, TOP))
            for pair in zip(stretches, sources, strict=True)
        ]
        answers.append(rank(label.query, grounded, TOP))
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds reels/")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--every", choices=["file", "stored"], help="also ground every video in turn: slow")
    args = parser.parse_args()
    labels, _ = read_labels(args.data / "reels/val.jsonl")
    library = Library(args.work / "reels", Finder(speech=False))
    library.index(args.data / "reels/videos")
    print(
        "| way | R@1 | R@5 | mIoU where the first answer touches the truth | found |\n" + "| --- " * 5 + "|"
    )
    print(row("library", labels, [library.search(label.query, top=TOP) for label in labels]), flush=True)
    if args.every:
        answers = every_video(library, labels, files=args.every == "file")
        print(row(f"every video in turn ({args.every})", labels, answers))


if __name__ == "__main__":
    main()
