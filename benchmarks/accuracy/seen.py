"""The picture search's accuracy, as Markdown tables: python -m benchmarks.accuracy.seen DATA [SET ...]

DATA holds a folder for each set, with `videos/`, `val.jsonl` and perhaps `absent.jsonl`.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.accuracy.baselines import predict_baselines
from benchmarks.accuracy.seen_sets import SETS, build, in_full_hd
from grounding.evaluation.labels import Label, read_labels
from grounding.evaluation.metrics import score
from grounding.evaluation.predict import predict
from grounding.evaluation.predictions import Prediction, write_predictions
from grounding.training.data.seen.sources import fold_of
from scrubless import Finder

TRAINED_ON = ("shots", "watch", "everyday")
FULL_HD = "-1080p"
ALL = (*TRAINED_ON, "reels", "home", *SETS, f"shots{FULL_HD}", f"watch{FULL_HD}")
LOCATING = ("R1@0.5", "mIoU", "set IoU")
JUDGING = ("found present", "found absent", "found absent_near", "sure and wrong")
METHODS = ("default", "unchecked", "baselines")


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    model: str
    folds: Sequence[str]
    """Checkpoints that were trained with data.fold=0, 1 and so on."""
    methods: Sequence[str]
    finder: Finder

    def folder(self, name: str) -> Path:
        if name.endswith(FULL_HD):
            return in_full_hd(self.data / name.removesuffix(FULL_HD), self.work / name)
        return build(name, self.data / "reels", self.work) if name in SETS else self.data / name

    def labels(self, name: str) -> list[Label]:
        files = sorted(self.folder(name).glob("*.jsonl"), reverse=True)
        return [replace(one, qid=f"{file.stem} {one.qid}") for file in files for one in read_labels(file)[0]]

    def predict(self, name: str, *, check: bool) -> list[Prediction]:
        """A video of a set that is trained on is answered by the checkpoint that never saw it."""
        labels, self.finder.check = self.labels(name), check
        models = self.folds if self.folds and name.removesuffix(FULL_HD) in TRAINED_ON else [self.model]
        vids, predictions = [label.vid for label in labels], []
        for fold, model in enumerate(models):
            if unseen := [label for label in labels if fold_of(label.vid, vids, len(models)) == fold]:
                predictions += predict(self.finder, unseen, model=model, videos=self.folder(name) / "videos")
        write_predictions(self.work / f"{name}{'' if check else '-unchecked'}.jsonl", predictions)
        return predictions

    def rows(self, name: str) -> Iterator[str]:
        labels = self.labels(name)
        for method, title in (("default", "**Scrubless**"), ("unchecked", "second look off")):
            if method in self.methods:
                result = score(self.predict(name, check=method == "default"), labels)
                yield row(name, title, *(figure(result, measure) for measure in LOCATING + JUDGING))
        if "baselines" in self.methods:
            present = [label for label in labels if label.windows]
            for title, found in predict_baselines(self.finder, present, self.folder(name) / "videos").items():
                result = score(found, present)
                yield row(
                    name, title, *(figure(result, measure) for measure in LOCATING), *[""] * len(JUDGING)
                )


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def figure(result: dict[str, Any], measure: str) -> str:
    if result[measure] is None:
        return ""
    return "{:.1f} ({:.0f}-{:.0f})".format(result[measure], *result["intervals"][measure])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=ALL, help=", ".join(ALL))
    parser.add_argument("--model", default="auto")
    parser.add_argument("--folds", nargs="+", default=(), help="checkpoints, to cross-validate")
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--work", type=Path, default=Path("runs/accuracy"), help="for sets and predictions")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.data, args.work, args.model, args.folds, args.methods, Finder("gmu", speech=False))
    columns = ("set", "method", *LOCATING, *JUDGING)
    print(row(*columns), row(*["---"] * len(columns)), sep="\n")
    for name in args.sets:
        for line in bench.rows(name):
            print(line, flush=True)


if __name__ == "__main__":
    main()
