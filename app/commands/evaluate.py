"""Answers every labelled query, as `find` would, and scores the answers."""

import argparse
from pathlib import Path

from app.commands.score import LABELS_HELP, print_scores
from app.options import add_finder_options
from app.terminal import make_finder, terminal_progress
from extractors.errors import InputError

PLACES = ("videos", "subtitles", "features", "subtitle_features", "query_features")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", type=Path, help=LABELS_HELP)
    add_corpus_options(parser)
    add_finder_options(parser)
    parser.add_argument(
        "--predictions", type=Path, metavar="OUT", help="also write the answers, as JSON Lines"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--videos", metavar="DIR", help="the folder of videos")
    parser.add_argument("--subtitles", metavar="PATH", help="a folder of subtitle files, or TVR's JSON Lines")
    parser.add_argument(
        "--features", action="append", metavar="PATH", help="a folder or HDF5 file; repeat it to join several"
    )
    parser.add_argument("--subtitle-features", metavar="PATH", help="published features of the subtitles")
    parser.add_argument("--query-features", metavar="PATH", help="published features of the queries, by qid")


def run(args: argparse.Namespace) -> None:
    from grounding.evaluation.labels import read_labels
    from grounding.evaluation.metrics import score
    from grounding.evaluation.predict import predict
    from grounding.evaluation.predictions import write_predictions
    from grounding.training.data.labelled import warn

    labels, report = read_labels(args.labels)
    warn(report)
    scorable = any(label.labelled for label in labels)
    if not scorable and not args.predictions:
        raise InputError(f"{args.labels.name} has no spans to score; keep the answers with --predictions.")
    if args.predictions:
        _check_replaceable(args.predictions)
    places = {name: getattr(args, name) for name in PLACES}
    predictions = predict(make_finder(args), labels, progress=terminal_progress(), **places)
    if args.predictions:
        write_predictions(args.predictions, predictions)
    if scorable:
        print_scores(score(predictions, labels), args.json)


def _check_replaceable(path: Path) -> None:
    """Earlier predictions may be replaced. A slip that names the labels must not cost them."""
    from grounding.evaluation.predictions import read_predictions

    try:
        if path.exists():
            read_predictions(path)
    except InputError:
        raise InputError(f"{path} exists and is not a file of predictions; choose another name.") from None
