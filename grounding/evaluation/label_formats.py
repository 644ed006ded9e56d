"""The label files that data sets publish, as rows that have not been checked yet."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from extractors.errors import InputError
from extractors.text.encoding import decode_text

MAX_BYTES = 500_000_000
"""The largest such file, TVR's subtitles, has about 100 MB."""
CHARADES_LINE = re.compile(r"(\S+)\s+(\S+)\s+(\S+?)\s*##(.*)")


@dataclass(frozen=True)
class Row:
    place: str
    """Such as "line 12", for messages."""
    vid: Any = None
    query: Any = None
    windows: Any = None
    """Empty for an absent query, and None where the file does not say."""
    duration: Any = None
    qid: Any = None
    type: Any = None
    one_moment: bool = False
    """Whether the format has room for one window only, so that rows which share a qid make one label."""


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}; check the name.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_BYTES / 1e6:g} MB; split it.")
    return re.sub(r"\r\n?", "\n", decode_text(path.read_bytes())).removeprefix("\ufeff")


def json_records(text: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file or of a JSON array, each with its place."""
    decoder, content = json.JSONDecoder(), re.compile(r"\S")
    position, counted, line = 0, 0, 1
    while found := content.search(text, position):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            at = getattr(error, "lineno", line)
            raise InputError(f"{path.name} is cut off or not valid JSON at line {at}; correct it.") from None
        for number, record in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"item {number}" if isinstance(value, list) else f"line {line}"
            if not isinstance(record, dict):
                raise InputError(f"{path.name} has no JSON object at {place}; correct it.")
            yield place, record


def json_rows(text: str, path: Path) -> list[Row] | None:
    if not re.match(r"\s*(\{|\[\s*[{\]])", text):
        return None
    rows: list[Row] = []
    for place, record in json_records(text, path):
        if "desc" in record:
            rows.append(_tvr_row(place, record))
        elif record and all(isinstance(video, dict) for video in record.values()):
            rows += _captioned_rows(record, path)
        else:
            rows.append(_qvhighlights_row(place, record))
    return rows


def _qvhighlights_row(place: str, record: dict[str, Any]) -> Row:
    get = record.get
    windows = get("relevant_windows")
    return Row(place, get("vid"), get("query"), windows, get("duration"), get("qid"), get("type"))


def _tvr_row(place: str, record: dict[str, Any]) -> Row:
    get = record.get
    windows = [get("ts")] if get("ts") else None
    return Row(place, get("vid_name"), get("desc"), windows, get("duration"), get("desc_id"), get("type"))


def _captioned_rows(videos: dict[str, Any], path: Path) -> Iterator[Row]:
    """ActivityNet Captions, and TACoS, which counts frames."""
    for vid, video in videos.items():
        try:
            fps = float(video["fps"]) if "num_frames" in video else 1.0
            duration = float(video["num_frames"]) / fps if "num_frames" in video else video.get("duration")
            for number, (times, sentence) in enumerate(
                zip_longest(video["timestamps"], video["sentences"]), 1
            ):
                window = [float(time) / fps for time in times or ()]
                yield Row(f"{vid} sentence {number}", vid, sentence, [window], duration)
        except (KeyError, TypeError, ValueError, ArithmeticError):
            raise InputError(f"In {path.name}, {vid} lacks readable timestamps or sentences.") from None


def charades_rows(text: str, path: Path) -> list[Row] | None:
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    matches = {number: CHARADES_LINE.fullmatch(line) for number, line in lines.items()}
    if 2 * sum(map(bool, matches.values())) <= len(lines):
        return None
    durations = _charades_durations(path.parent)
    return [
        Row(f"line {number}", match[1], match[4], [(match[2], match[3])], durations.get(match[1]))
        if match
        else Row(f"line {number}")
        for number, match in matches.items()
    ]


def _charades_durations(folder: Path) -> dict[str | None, str | None]:
    """Charades-STA gives none, but the tables that come with Charades itself do."""
    tables = (
        csv.DictReader(read_text(path).split("\n")) for path in sorted(folder.glob("Charades_v1_*.csv"))
    )
    return {row.get("id"): row.get("length") for table in tables for row in table}
