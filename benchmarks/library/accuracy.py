"""A set's videos as one library, against searching every file in turn. A hit must be in the right video.

python -m benchmarks.library.accuracy DATA [SET ...] [--model M]
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from extractors.files import scratch_folder
from grounding.evaluation.labels import Label, read_labels
from grounding.evaluation.metrics import Prediction, score
from grounding.finder import Finder
from grounding.library.library import Library
from grounding.library.ranking import LibraryAnswer, Searched, answer_of
from grounding.library.store import Store
from grounding.library.stretches import Stretch
from grounding.query import Query

TOP = 5
MEASURES = ("R1@0.5", "R5@0.5", "set IoU", "found present", "found absent", "found absent_near")


def every_file(library: Library, labels: Sequence[Label]) -> list[LibraryAnswer]:
    """What `find` gives for each file, merged by confidence. Found if any file is."""
    finder, answers = library.finder, []
    with ExitStack() as stack:
        sources = {
            Stretch.whole(entry): stack.enter_context(finder.open(entry.path)).source
            for entry in Store(library.path).entries()
        }
        for label in labels:
            query = Query(label.query, second_look=finder.check)
            searched = [Searched(one, finder.grounder().search(sources[one], query)) for one in sources]
            answers.append(answer_of(label.query, searched, TOP, "off"))
    return answers


def rows(folder: Path, finder: Finder) -> Iterator[str]:
    """The videos are laid end to end on one clock, so that the usual measures apply."""
    labels = read_labels(folder / "val.jsonl")[0]
    with scratch_folder() as scratch:
        library = Library(scratch / "library", finder)
        library.index(folder / "videos")
        entries = Store(library.path).entries()
        ways = {
            "library": [library.search(label.query, top=TOP) for label in labels],
            "every file in turn": every_file(library, labels),
        }
    starts = np.cumsum([0, *(entry.duration for entry in entries)]).tolist()
    start_of = {entry.path.stem: start for entry, start in zip(entries, starts, strict=False)}

    def prediction(label: Label, answer: LibraryAnswer) -> Prediction:
        ranked, matches = (
            [
                [start_of[one.video.stem] + one.start, start_of[one.video.stem] + one.end, one.confidence]
                for one in some
            ]
            for some in (answer.moments, answer.matches)
        )
        return {"qid": label.qid, "pred_relevant_windows": ranked, "matches": matches}

    moved = [
        replace(
            one,
            windows=tuple((start_of[one.vid] + start, start_of[one.vid] + end) for start, end in one.windows),
        )
        for one in labels
    ]
    for way, answers in ways.items():
        result = score(list(map(prediction, labels, answers)), moved)
        cells = [
            ""
            if result[name] is None
            else "{:.1f} ({:.0f} to {:.0f})".format(result[name], *result["intervals"][name])
            for name in MEASURES
        ]
        yield f"| {folder.name} | {way} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets, each with videos/ and val.jsonl")
    parser.add_argument("sets", nargs="*", default=["shots", "watch"])
    parser.add_argument("--model", default="auto")
    parser.add_argument("--check", action="store_true", help="with the second look: slow")
    args = parser.parse_args()
    finder = Finder(args.model, speech=False, check=args.check)
    print(f"| set | way | {' | '.join(MEASURES)} |\n{'| --- ' * (len(MEASURES) + 2)}|")
    for name in args.sets:
        for row in rows(args.data / name, finder):
            print(row, flush=True)


if __name__ == "__main__":
    main()
