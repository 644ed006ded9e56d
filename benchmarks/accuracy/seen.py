"""The picture search's accuracy, as Markdown tables: python -m benchmarks.accuracy.seen DATA [SECTION ...]

DATA holds `reels/` and `home/`, each with `videos/`, `val.jsonl` and `absent.jsonl`.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.baselines import predict_baselines
from benchmarks.accuracy.seen_sets import SETS, build
from extractors.encoders.default import picture_encoder
from extractors.encoders.towers import Precision
from extractors.pictures.index import PictureIndex
from grounding.checkpoint import Checkpoint
from grounding.evaluation.labels import Label, read_labels
from grounding.evaluation.metrics import Prediction, bootstrap, overlaps, ranked_windows, score, top_ious
from grounding.evaluation.predict import predict
from scrubless import Answer, Finder

MEASURES = ("R1@0.5", "R1@0.7", "mIoU")
SHORT_CUTS = {
    "home": ("home", "mIoU"),
    "reels-720p": ("reels", "mIoU"),
    "planted-720p": ("planted", "R1@0.5"),
}
"""Each set's small original, and what is compared."""


@dataclass
class Bench:
    data: Path
    work: Path
    finder: Finder
    reference: Precision
    only: Sequence[str] = ()
    answered: dict[str, list[Prediction]] = field(default_factory=dict)

    def folder(self, name: str) -> Path:
        return build(name, self.data / "reels", self.work) if name in SETS else self.data / name

    def labels(self, name: str, split: str = "val") -> list[Label]:
        return read_labels(self.folder(name) / f"{split}.jsonl")[0]

    def predict(self, name: str, labels: Sequence[Label], finder: Finder | None = None) -> list[Prediction]:
        return predict(finder or self.finder, labels, videos=self.folder(name) / "videos")

    def answers(self, name: str) -> list[Prediction]:
        if name not in self.answered:
            self.answered[name] = self.predict(name, self.labels(name))
        return self.answered[name]

    def ask(self, name: str, labels: Sequence[Label]) -> Iterator[Answer]:
        for vid, group in groupby(labels, lambda label: label.vid):
            with self.finder.open(self.folder(name) / "videos" / f"{vid}.mp4") as video:
                yield from [video.find(label.query) for label in group]


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def header(*cells: str) -> str:
    return f"\n{row(*cells)}\n{row(*['---'] * len(cells))}"


def figures(result: dict[str, Any]) -> list[str]:
    return ["{:.1f} ({:.0f}-{:.0f})".format(result[name], *result["intervals"][name]) for name in MEASURES]


def mean_figure(values: np.ndarray, labels: Sequence[Label]) -> str:
    low, high = bootstrap(100 * values, [label.vid for label in labels])
    return f"{100 * values.mean():.1f} ({low:.1f} to {high:.1f})"


def shuffled(labels: Sequence[Label]) -> list[Label]:
    """Each label with the query of a label from another video."""
    rng = np.random.default_rng(0)
    return [
        replace(one, query=str(rng.choice([x.query for x in labels if x.vid != one.vid]))) for one in labels
    ]


def main_sets(bench: Bench) -> Iterator[str]:
    yield header("set", *MEASURES)
    for name in ("reels", "home", "planted", "joined", "order"):
        result = score(bench.answers(name), bench.labels(name))
        yield row(name, *figures(result))
        for kind, part in result["by_type"].items():
            yield row(f"{name}: {kind}", *figures(part))
    labels = bench.labels("thrice")
    windows = ranked_windows(bench.answers("thrice"), labels)
    hits = [
        overlaps(top[:3], label).max(axis=0).min() >= 0.5 for top, label in zip(windows, labels, strict=True)
    ]
    yield f"\nthrice, all three in the top three: {mean_figure(np.array(hits), labels)}"


def controls(bench: Bench) -> Iterator[str]:
    deaf = Finder(Checkpoint.load("gmu", use_query=False), speech=False)
    yield header("set", "method", *MEASURES)
    for name in ("reels", "home"):
        labels = bench.labels(name)
        runs = {
            "query encoder zeroed": bench.predict(name, labels, deaf),
            "queries shuffled between videos": bench.predict(name, shuffled(labels)),
            **predict_baselines(bench.finder, labels, bench.folder(name) / "videos"),
        }
        for method, predictions in runs.items():
            yield row(name, method, *figures(score(predictions, labels)))


def absence(bench: Bench) -> Iterator[str]:
    """The heatmap's hottest point rises with the evidence that decides `found`, so it gives the AUROC."""
    yield header("set", "AUROC", "found, present", "found, absent", "calibration error")
    for name in ("reels", "home"):
        labels = bench.labels(name)
        groups = [[label for label in labels if label.type != "sentence"], bench.labels(name, "absent")]
        present, absent = answers = [list(bench.ask(name, group)) for group in groups]
        heat = [max(answer.heatmap.scores) for answer in present + absent]
        auroc = roc_auc_score(np.arange(len(heat)) < len(present), heat)
        found = [np.array([answer.found for answer in group]) for group in answers]
        confidences = np.array([one["pred_relevant_windows"][0][2] for one in bench.answers(name)])
        error = calibration_error(confidences, top_ious(bench.answers(name), labels) >= 0.5)
        yield row(name, f"{auroc:.3f}", *map(mean_figure, found, groups), f"{error:.3f}")


def calibration_error(confidences: np.ndarray, hits: np.ndarray) -> float:
    bins = np.array_split(np.argsort(confidences), 10)
    return sum(abs(confidences[part].sum() - hits[part].sum()) for part in bins) / len(hits)


def short_cuts(bench: Bench) -> Iterator[str]:
    """Against every second of the small originals, which in fp32 takes over an hour."""
    exact = Finder(speech=False)
    exact.encoders.pictures = picture_encoder(exact.encoders.device, precision=bench.reference)
    yield header("set", "measure", "reference", "default", "difference")
    for name in bench.only or SHORT_CUTS:
        original, measure = SHORT_CUTS[name]
        labels = bench.labels(name)
        with patch("grounding.finder.PictureIndex", partial(PictureIndex, exact=True)):
            same = bench.labels(original)
            reference = top_ious(bench.predict(original, same, exact), same)
        ious = np.array([reference, top_ious(bench.answers(name), labels)])
        values = ious if measure == "mIoU" else (ious >= 0.5).astype(float)
        yield row(
            name,
            measure,
            *(f"{100 * x.mean():.1f}" for x in values),
            mean_figure(values[1] - values[0], labels),
        )


SECTIONS: dict[str, Callable[[Bench], Iterator[str]]] = {
    "sets": main_sets,
    "controls": controls,
    "absence": absence,
    "short-cuts": short_cuts,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=", ".join(SECTIONS))
    parser.add_argument("--model", default="auto")
    parser.add_argument("--work", type=Path, default=Path("runs/accuracy"), help="for the built sets")
    parser.add_argument("--reference", default="fp32", choices=["fp32", "int8"], help="for short-cuts")
    parser.add_argument("--only", nargs="+", choices=SHORT_CUTS, default=(), help="likewise")
    args = parser.parse_args()
    bench = Bench(args.data, args.work, Finder(args.model, speech=False), args.reference, args.only)
    for section in args.sections:
        for line in SECTIONS[section](bench):
            print(line, flush=True)


if __name__ == "__main__":
    main()
