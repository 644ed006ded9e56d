"""Scores any system's predictions against labels, in percent."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

LABELS_HELP = "a CSV of video, query, start and end, or a data set's own label file"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", type=Path, help="JSON Lines with qid and pred_relevant_windows")
    parser.add_argument("labels", type=Path, help=LABELS_HELP)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    from grounding.evaluation.labels import read_scorable
    from grounding.evaluation.metrics import score
    from grounding.evaluation.predictions import read_predictions
    from grounding.training.data.labelled import warn

    labels, report = read_scorable(args.labels)
    warn(report)
    print_scores(score(read_predictions(args.predictions), labels), args.json)


def print_scores(scores: dict[str, Any], as_json: bool) -> None:
    if scores["unanswered"]:
        print(
            f"{scores['unanswered']:,} queries have no prediction; those with a window count as misses.",
            file=sys.stderr,
        )
    if as_json:
        print(json.dumps(scores))
        return
    groups = [("all", scores), *scores["by_type"].items()]
    keys = ["queries", "videos", *(name for name, count in scores["counts"].items() if count)]
    rows = [["", *(name for name, _ in groups)]]
    rows += [[key, *(_cell(group, key) for _, group in groups)] for key in keys]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print(f"In brackets: 95% intervals, bootstrapped over {scores['drawn_over']}.")


def _cell(group: dict[str, Any], key: str) -> str:
    if key not in group["intervals"]:
        return f"{group[key]:,}"
    if group[key] is None:
        return "-"
    low, high = group["intervals"][key]
    return f"{group[key]:.2f} ({low:.1f}-{high:.1f})"
