"""Shows what kinds of mistake a model makes on a labelled set, and why: on the page, or in one HTML file."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from app.commands import serve
from app.commands.evaluate import PLACES, add_corpus_options
from app.commands.score import LABELS_HELP
from app.terminal import make_finder, terminal_progress
from extractors.errors import InputError

if TYPE_CHECKING:
    from app.inspector.study import Inspection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", type=Path, nargs="?", help=f"{LABELS_HELP} (default: the built-in example)")
    add_corpus_options(parser)
    parser.add_argument(
        "--predictions",
        type=Path,
        metavar="FILE",
        help="any system's answers, in place of evaluating --model",
    )
    parser.add_argument(
        "--compare", metavar="OTHER", help="a second model, or a .jsonl or .json of predictions"
    )
    parser.add_argument("--report", type=Path, metavar="OUT.html", help="write a report, and open no page")
    parser.add_argument("--worst", type=int, default=12, metavar="N", help="the cases that the report shows")
    parser.add_argument(
        "--save-labels",
        type=Path,
        metavar="DIR",
        help="where corrections go (default: your user data folder)",
    )
    serve.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.report:
        write_report(args)
    else:
        serve.run(args, read_inspection(args))


def read_inspection(args: argparse.Namespace) -> Inspection:
    from app.inspector.study import Evaluation, Inspection, Study
    from app.search.models import ModelMenu
    from grounding.evaluation.corpus import Corpus

    corpus = Corpus.at(**{name: getattr(args, name) for name in PLACES})
    if not args.labels and corpus != Corpus():
        raise InputError("There are videos or features, but no labels; name the label file first.")
    study = Study.read(args.labels, corpus) if args.labels else Study.example()

    def planned(model: str) -> Evaluation:
        return Evaluation.plan(ModelMenu(model).default, model, study)

    evaluations = [Evaluation.read(args.predictions, study) if args.predictions else planned(args.model)]
    if args.compare:
        is_file = Path(args.compare).suffix.lower() in (".json", ".jsonl")
        evaluations.append(Evaluation.read(Path(args.compare), study) if is_file else planned(args.compare))
        if evaluations[0].name == evaluations[1].name:
            evaluations[0].name, evaluations[1].name = (
                f"{evaluations[0].name} (1)",
                f"{evaluations[1].name} (2)",
            )
    return Inspection(study, evaluations, args.save_labels)


def write_report(args: argparse.Namespace) -> None:
    from app.inspector.report.report import SIGNATURE, report_html
    from extractors.files import write_atomically

    if args.report.exists():
        with args.report.open("rb") as file:
            if SIGNATURE.encode() not in file.read(1000):
                raise InputError(f"{args.report} exists and is not an earlier report; choose another name.")
    inspection, progress = read_inspection(args), terminal_progress()
    finder = make_finder(args) if inspection.study.corpus else None
    for one in inspection.evaluations:
        if finder and one.model:
            one.evaluate(finder, progress)
    html = report_html(*inspection.evaluations, finder=finder, worst=max(args.worst, 0), progress=progress)
    write_atomically(args.report, html.encode())
    print(args.report)
