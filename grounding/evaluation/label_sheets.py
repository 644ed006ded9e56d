"""Labels as a spreadsheet saves them: a row for each video, query, start and end."""

import csv
import io
import re
from itertools import islice, product
from pathlib import Path

from extractors.errors import InputError
from grounding.evaluation.label_formats import Row

HEADINGS = {
    "video": r"vid|(video|file) ?(id|name|file|path)?",
    "query": r"query|sentence|description|caption|text",
    "start": r"(start|begin|from) ?(time)?( ?(s|secs?|seconds))?",
    "end": r"(end|stop|to) ?(time)?( ?(s|secs?|seconds))?",
    "type": r"type",
    "qid": r"qid",
}
NEEDED = ("video", "query", "start", "end")
DELIMITERS = ",;\t|"
TITLE_ROWS = 20
CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)\s*([ap]m)?")
GROUPED_OR_FRACTION = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
"""1,234 and 1.234 each mean two things, by the spreadsheet's language."""

Table = list[tuple[int, dict[str, str]]]


def sheet_rows(text: str, path: Path) -> list[Row] | None:
    # A comma in a file of commas is quoted, so a headed table is found before a bare one is assumed.
    for read, delimiter in product((_headed_table, _bare_table), DELIMITERS):
        try:
            table = read(text, delimiter, path)
        except csv.Error:
            continue
        if table:
            return _rows(table, delimiter, path)
    return None


def _lines(text: str, delimiter: str, limit: int | None = None) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = ((reader.line_num, [cell.strip() for cell in cells]) for cells in islice(reader, limit))
    return [(number, cells) for number, cells in lines if any(cells)]


def _headed_table(text: str, delimiter: str, path: Path) -> Table | None:
    for first, header in _lines(text, delimiter, TITLE_ROWS):
        columns = _columns(header)
        if not all(name in columns for name in NEEDED):
            continue
        if units := re.search(r"\b(ms|millis\w*|frames?|min(ute)?s?)\b", header[columns["start"]].lower()):
            raise InputError(f"{path.name} gives times in {units[0]}; write them as seconds or h:mm:ss.")
        table = []
        for number, cells in _lines(text, delimiter):
            if number > first and cells != header:
                if any(cells[len(header) :]):
                    raise InputError(
                        f"Line {number} of {path.name} has more cells than headings; "
                        f"put quotes around text that contains {delimiter!r}."
                    )
                padded = cells + [""] * len(header)
                table.append((number, {name: padded[index] for name, index in columns.items()}))
        return table
    return None


def _columns(header: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, cell in enumerate(header):
        words = re.sub(r"(\(.*\)|\[.*\]|[\W_])+", " ", cell[:100].lower()).strip()
        for name, pattern in HEADINGS.items():
            if re.fullmatch(pattern, words) and (name not in columns or words == name):
                columns[name] = index
    return columns


def _bare_table(text: str, delimiter: str, path: Path) -> Table | None:
    lines = _lines(text, delimiter)
    if not lines or any(len(cells) < len(NEEDED) or any(cells[len(NEEDED) :]) for _, cells in lines):
        return None
    table = [(number, dict(zip(NEEDED, cells, strict=False))) for number, cells in lines]
    first = next((cells for _, cells in table if _has_time(cells)), None)
    return table if first and all(first[name][:1].isdigit() for name in ("start", "end")) else None


def _has_time(cells: dict[str, str]) -> bool:
    """A row without one is an absent query."""
    return bool(cells["start"] or cells["end"])


def _rows(table: Table, delimiter: str, path: Path) -> list[Row]:
    times = [(number, cells[name]) for number, cells in table for name in ("start", "end")]
    mark = _decimal_mark(times, delimiter, path)
    return [
        Row(
            f"line {number}",
            cells["video"],
            cells["query"],
            [(_seconds(cells["start"], mark), _seconds(cells["end"], mark))] if _has_time(cells) else [],
            qid=cells.get("qid") or None,
            type=cells.get("type"),
            one_moment=True,
        )
        for number, cells in table
    ]


def _decimal_mark(times: list[tuple[int, str]], delimiter: str, path: Path) -> str:
    """The mark that the file's plain fractions use, which settles what a number such as 1,234 means."""
    doubtful = [(number, time) for number, time in times if GROUPED_OR_FRACTION.fullmatch(time)]
    plain = (time for _, time in times if ":" not in time and not GROUPED_OR_FRACTION.fullmatch(time))
    marks = {found[1] for time in plain if (found := re.search(r"([.,])\d+\D*$", time))}
    if len(marks) == 1:
        return marks.pop()
    for number, time in doubtful:
        if "," in time or delimiter == ";":
            raise InputError(
                f"Line {number} of {path.name} has the time {time}, which can be read in two ways; "
                "write it as h:mm:ss."
            )
    return "."


def _seconds(time: str, mark: str) -> float | str:
    """A number, or text that the caller checks."""
    if clock := CLOCK.fullmatch(time.lower()):
        hours = int(clock[1] or 0)
        if clock[4]:  # A spreadsheet shows 0:01:30 as 12:01:30 AM.
            if not clock[1]:
                return time
            hours = hours % 12 + 12 * (clock[4] == "pm")
        return 3600 * hours + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    number = re.sub(r"\s*(s|secs?|seconds)$", "", time.lower())
    grouping = "," if mark == "." else r"\."
    return re.sub(rf"(?<=\d)[{grouping}\s'](?=\d{{3}}(\D|$))", "", number).replace(",", ".")
