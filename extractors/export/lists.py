"""Excerpts as text. Tables keep their order, best first; chapters follow the clock."""

import csv
import html
import io
import json
from collections.abc import Sequence
from typing import Any

from pysubs2.formats.webvtt import WebVTTFormat

from extractors.export.excerpt import Excerpt, in_sequence
from extractors.text.subtitles.files import CHAPTERS_HEADER

FORMAT = 1
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def to_csv(name: str, excerpts: Sequence[Excerpt]) -> str:
    rows = [{"video": name} | _fields(excerpt) for excerpt in excerpts]
    text = io.StringIO()
    table = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
    table.writeheader()
    table.writerows({column: _never_a_formula(cell) for column, cell in row.items()} for row in rows)
    return "\N{BYTE ORDER MARK}" + text.getvalue()  # Excel needs it to read UTF-8.


def to_json(name: str, excerpts: Sequence[Excerpt]) -> str:
    content = {"format": FORMAT, "video": name, "moments": [_fields(excerpt) for excerpt in excerpts]}
    return json.dumps(content, ensure_ascii=False, indent=2) + "\n"


def to_chapters(name: str, excerpts: Sequence[Excerpt]) -> str:
    chapters = (
        f"{number}\n{_clock(each.start)} --> {_clock(each.end)}\n{html.escape(each.title, quote=False)}\n"
        for number, each in enumerate(in_sequence(excerpts), 1)
    )
    return "\n".join([f"{CHAPTERS_HEADER}\n", *chapters])


def _fields(excerpt: Excerpt) -> dict[str, Any]:
    return {
        "query": excerpt.query,
        "start": round(excerpt.start, 3),
        "end": round(excerpt.end, 3),
        "confidence": excerpt.confidence,
        "quote": excerpt.quote,
    }


def _never_a_formula(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(FORMULA_STARTS)
    return ("'" if risky else "") + cell.replace("\0", "")


def _clock(seconds: float) -> str:
    return WebVTTFormat.ms_to_timestamp(round(seconds * 1000))
