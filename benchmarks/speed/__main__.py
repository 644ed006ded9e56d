"""Times Scrubless beside the baseline, through the API, the page and the command line, and prints a table.

python -m benchmarks.speed FILMS    FILMS holds the films that footage.py names
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from benchmarks.speed.footage import CASES, SENTENCES, Footage, make_footage
from benchmarks.speed.ways import fresh_cache, through_api, through_command, through_page

Row = dict[str, Any]

WAYS = {"api": through_api, "page": through_page}
DEFAULT_RUNS = [
    "page:1min-busy-720p-h264-*",
    "api:1min-*",
    "page:10min-busy-720p-h264-key10",
    "api:10min-static-720p-hevc-key2",
    "page:120min-busy-720p-h264-key10",
]


def measure(runs: list[tuple[str, Footage]], args: argparse.Namespace) -> Iterator[Row]:
    from benchmarks.speed.baseline import Baseline

    baseline = Baseline(args.device)
    timed: dict[Footage, float] = {}

    def baseline_seconds(case: Footage) -> float:
        if case not in timed:
            timed[case] = baseline.seconds(make_footage(case, args.films, args.footage))
        return timed[case]

    for way, case in runs:
        minutes = min(case.minutes, args.baseline_minutes)
        row = {
            "name": str(case),
            "way": way,
            **asdict(case),
            "baseline": baseline_seconds(replace(case, minutes=minutes)) * case.minutes / minutes,
            "scaled": minutes < case.minutes,
        }
        with fresh_cache() as environment:
            video = make_footage(case, args.films, args.footage)
            row |= WAYS[way](video, SENTENCES[case.scene], args.device, environment)
            if way == "page":
                row |= through_command(video, SENTENCES[case.scene], args.device, environment)
        yield row


def table_of_runs(rows: list[Row]) -> list[str]:
    lines = [
        "| video | way | baseline | first useful | final answer | background | later sentence "
        "| `find` / imports | memory |",
        "| --- " * 9 + "|",
    ]
    for row in rows:
        cells = [row["name"], row["way"], f"{row['baseline']:.1f} s" + "*" * row["scaled"]]
        for figure in ("useful", "final", "background"):
            cells.append(
                f"{row[figure]:.1f} s, {row['baseline'] / row[figure]:.1f}x" if figure in row else ""
            )
        cells.append(f"{row['later']:.2f} s")
        cells.append(f"{row['indexed']:.1f} / {row['imports']:.1f} s" if "indexed" in row else "")
        lines.append(f"| {' | '.join(cells)} | {row['memory']:.2f} GB |")
    if any(row["scaled"] for row in rows):
        lines += ["", "\\* Timed on a shorter loop of the same minute, and scaled."]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("films", type=Path)
    parser.add_argument("--runs", nargs="*", default=DEFAULT_RUNS, help="patterns like %(default)s; * is all")
    parser.add_argument("--footage", type=Path, default=Path("runs/footage"), help="keeps the videos made")
    parser.add_argument("--rows", type=Path, default=Path("runs/speed.jsonl"), help="keeps finished runs")
    parser.add_argument("--resume", action="store_true", help="repeat none of the runs already in --rows")
    parser.add_argument(
        "--baseline-minutes", type=int, default=10, choices=[1, 10, 120], help="scale above this"
    )
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    if os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS"):
        parser.error("OMP_NUM_THREADS and MKL_NUM_THREADS would slow the baseline; unset them.")

    resumed = args.resume and args.rows.exists()
    rows = [json.loads(line) for line in args.rows.read_text().splitlines()] if resumed else []
    done = {f"{row['way']}:{row['name']}" for row in rows}
    named = {f"{way}:{case}": (way, case) for way in WAYS for case in CASES}
    chosen = {name: run for pattern in args.runs for name, run in named.items() if fnmatch(name, pattern)}
    args.rows.parent.mkdir(parents=True, exist_ok=True)
    with args.rows.open("a" if resumed else "w", buffering=1) as kept:
        for row in measure([run for name, run in chosen.items() if name not in done], args):
            rows.append(row)
            print(json.dumps(row), file=kept)
            print(table_of_runs([row])[2], file=sys.stderr)
    print(*table_of_runs(rows), sep="\n")


if __name__ == "__main__":
    main()
