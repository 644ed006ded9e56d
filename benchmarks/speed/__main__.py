"""Times Scrubless beside the baseline, through the API, the page and the command line, and prints a table.

python -m benchmarks.speed FILMS    FILMS holds the films that footage.py names
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from benchmarks.speed.footage import CASES, SENTENCES, Footage, make_footage
from benchmarks.speed.ways import Run, fresh_cache, through_api, through_command, through_page

Row = dict[str, Any]

WAYS = {"api": through_api, "page": through_page}
DEFAULT_RUNS = ["api:1min-*-720p-h264-key10", "api:10min-busy-720p-h264-key10"]
COLUMNS = {
    "video": "{name}",
    "way": "{way}",
    "pictures (distinct)": "{pictures} ({distinct})",
    "baseline": "{baseline:.1f} s{star}",
    "first useful": "{useful:.1f} s, {useful_ratio:.1f}x",
    "whole answer": "{whole:.1f} s, {whole_ratio:.1f}x",
    "second look": "+{check:.1f} s",
    "background": "{background:.1f} s, {background_ratio:.1f}x",
    "later sentence": "{later:.2f} s",
    "`find` / imports": "{indexed:.1f} / {imports:.1f} s",
    "memory": "{memory:.2f} GB",
}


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
        video = make_footage(case, args.films, args.footage)
        run = Run(str(video), SENTENCES[case.scene], args.device, case.minutes <= args.background_minutes)
        with fresh_cache() as environment:
            row |= WAYS[way](run, environment)
            if way == "page":
                row |= through_command(run, environment)
        yield row


def cells_of(row: Row) -> dict[str, str]:
    """Without the columns that the run did not measure."""
    timed = row.keys() & {"useful", "whole", "background"}
    values = row | {f"{figure}_ratio": row["baseline"] / row[figure] for figure in timed}
    cells = {}
    for column, template in COLUMNS.items():
        with suppress(KeyError):
            cells[column] = template.format(**values, star="*" * row["scaled"])
    return cells


def table_of_runs(rows: list[Row]) -> list[str]:
    measured = [cells_of(row) for row in rows]
    columns = [column for column in COLUMNS if any(column in cells for cells in measured)]
    body = [[cells.get(column, "") for column in columns] for cells in measured]
    lines = [f"| {' | '.join(cells)} |" for cells in [columns, ["---"] * len(columns), *body]]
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
    parser.add_argument(
        "--background-minutes", type=int, default=1, help="leave a longer video after its first sentence"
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
