"""Reads labelled queries from any supported file, and repairs what can be repaired."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from extractors.errors import InputError
from grounding.evaluation.label_formats import Row, charades_rows, json_rows, read_text
from grounding.evaluation.label_sheets import sheet_rows

FORMATS = (json_rows, charades_rows, sheet_rows)
"""Each takes a file's text and path, and gives its rows, or None if the file is of another format."""

Window = tuple[float, float]


@dataclass(frozen=True)
class Label:
    qid: int | str
    query: str
    vid: str
    duration: float | None
    """None where the file does not say."""
    windows: tuple[Window, ...]
    """Every right answer, in seconds. Empty for a query that is absent."""
    type: str | None = None
    labelled: bool = True
    """False where the answer is not known, as in a benchmark's test split. That is not to say absent."""


@dataclass
class Report:
    """For each fault, where it was found."""

    name: str
    repaired: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    dropped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    kept_apart: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def lines(self) -> list[str]:
        actions = {"repaired": self.repaired, "dropped": self.dropped, "kept apart": self.kept_apart}
        return [
            f"{self.name}: {action} {len(places):,} {'row' if len(places) == 1 else 'rows'} with {fault} "
            f"({', '.join(places[:3])}{', ...' if len(places) > 3 else ''})."
            for action, faults in actions.items()
            for fault, places in faults.items()
        ]


class UnusableError(Exception):
    """Its message names the row's fault."""


def read_labels(path: Path | str) -> tuple[list[Label], Report]:
    """Rows without a qid of their own are numbered from 0, in the file's order."""
    path = Path(path)
    text = read_text(path)
    rows = next((rows for read in FORMATS if (rows := read(text, path)) is not None), None)
    if not rows:
        raise InputError(
            f"{path.name} holds no labels; give a CSV with the columns video, query, start and end, "
            "or a data set's own label file."
        )
    labels: dict[str, Label] = {}
    report, asked = Report(path.name), set()
    for number, row in enumerate(rows):
        try:
            label = _label(row, number, report)
        except UnusableError as fault:
            report.dropped[str(fault)].append(row.place)
            continue
        earlier = labels.get(str(label.qid))
        if earlier is None:
            labels[str(label.qid)] = label
            if row.one_moment and (label.vid, label.query) in asked:
                report.kept_apart["an earlier row's video and query, but not its qid"].append(row.place)
            asked.add((label.vid, label.query))
        elif (joined := _join(earlier, label) if row.one_moment else label) == earlier:
            report.dropped["a copy earlier in the file"].append(row.place)
        elif row.one_moment and joined:
            labels[str(label.qid)] = joined
        else:
            raise InputError(f"{path.name} uses the qid {label.qid} twice ({row.place}); give each its own.")
    if not labels:
        raise InputError(f"No label is usable. {' '.join(report.lines())}")
    return list(labels.values()), report


def read_scorable(path: Path) -> tuple[list[Label], Report]:
    """The labels whose answer is known: their windows, or that they are absent."""
    labels, report = read_labels(path)
    for label in labels:
        if not label.labelled:
            report.dropped["no windows, nor an empty list of them"].append(f"qid {label.qid}")
    if not any(label.labelled for label in labels):
        raise InputError(f"No label in {path.name} gives its windows, so there is nothing to score against.")
    return [label for label in labels if label.labelled], report


def repair_windows(
    windows: Sequence[Window], duration: float | None, place: str, report: Report
) -> tuple[Window, ...]:
    """Puts each window in order and inside the video. A row that had some must be left with some."""
    kept, faults = [], []
    for start, end in windows:
        if start > end:
            start, end = end, start
            faults.append("the end before the start")
        if start < 0:
            start = 0.0
            faults.append("a start before zero")
        if duration and end > duration:
            end = duration
            faults.append("an end past the video's")
        if start < end:
            kept.append((start, end))
        else:
            faults.append("an empty span among others")
    if windows and not kept:
        outside = duration and min(map(min, windows)) >= duration
        raise UnusableError("a span after the video's end" if outside else "an empty span")
    for fault in dict.fromkeys(faults):
        report.repaired[fault].append(place)
    return tuple(kept)


def by_video(labels: Iterable[Label]) -> dict[str, list[Label]]:
    groups = defaultdict(list)
    for label in labels:
        groups[label.vid].append(label)
    return dict(groups)


def _join(first: Label, second: Label) -> Label | None:
    """None if they are not moments of one query."""
    if (first.vid, first.query, bool(first.windows)) != (second.vid, second.query, bool(second.windows)):
        return None
    windows = tuple(dict.fromkeys(first.windows + second.windows))
    return replace(first, windows=windows, type=first.type or second.type)


def _label(row: Row, number: int, report: Report) -> Label:
    vid = "" if row.vid is None else str(row.vid).strip()
    query = " ".join(row.query.split()) if isinstance(row.query, str) else ""
    if not vid or not query:
        raise UnusableError("no query" if vid else "no video")
    try:
        duration = _seconds(row.duration) if row.duration else None
        windows = [(_seconds(start), _seconds(end)) for start, end in row.windows or ()]
    except (TypeError, ValueError, OverflowError):
        raise UnusableError("a time that is neither seconds nor h:mm:ss") from None
    repaired = repair_windows(windows, duration, row.place, report)
    qid = row.qid if isinstance(row.qid, int | str) else number
    kind = None if row.type in (None, "") else str(row.type)
    return Label(qid, query, vid, duration, repaired, kind, labelled=row.windows is not None)


def _seconds(value: Any) -> float:
    if not math.isfinite(seconds := float(value)):
        raise ValueError(value)
    return seconds
