"""The text of an SRT, WebVTT or ASS file -> plain cues.

pysubs2 parses. This file adds the forms that players accept and pysubs2 does not, and removes what is shown
but not said: markup, drawings and the repeats of rolling captions.
"""

import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from pysubs2 import SSAEvent, SSAFile
from pysubs2.formats.subrip import SubripFormat

from extractors.text.cue import Cue

_ASS_EVENTS = re.compile(r"^[ \t]*\[Events\]", re.IGNORECASE | re.MULTILINE)
_ASS_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
_ASS_TIME = re.compile(r"(-?\d{1,2}:\d\d:\d\d)(?:[.:](\d{1,3}))?")
_ASS_DRAWING = re.compile(r"\\p[1-9]")
_ASS_OVERRIDE = re.compile(r"\{[^{}]*\}")

# Only tags that subtitles use, so that "vector<int>" and "{x}" in a programming lesson survive.
_MARKUP = re.compile(
    r"""<rt>[^<]*</rt>                                        # a reading printed above a word
      | <[ ]?/?[ ]?(?:[bisu])[ ]?>
      | </?(?:[abcipsuv]|big|blink|center|div|em|font|lang|r[bpt]|ruby|small|span|strong|su[bp])
        (?:[ .][^<>]*)?>
      | <[\d:]+\.\d+>                                         # a word's time
      | \{(?:\\|[cfsy]:)[^{}]*\} | \{/?[biu]\}                # ASS and MicroDVD styles
      | \x1b\[[\d;]*m                                         # terminal colours
      | [\u200b\u200e\u200f\u202a-\u202e\ufeff\x00-\x08\x0e-\x1b\x7f]""",
    re.IGNORECASE | re.VERBOSE,
)
_CUT_OFF_TIMES = re.compile(r"\n\n\d+\n\d[\d:,. >-]*\Z")
_CUE_NUMBER = re.compile(r"^ *\d+ *\n(?= *\d[\d:.,\s]{1,30}-+ ?>)", re.MULTILINE)
"""pysubs2 knows it only after a blank line."""
_LINE_BREAK = re.compile(r"\\N|<(?i:br) ?/?>")
_ENTITY = re.compile(r"&#?\w{1,10};")


class _TimedBlocks(SubripFormat):
    """SRT and WebVTT, with hours and milliseconds optional. Only times around an arrow start a cue."""

    TIMESTAMP = re.compile(
        r"(?:^\s*(?=\d[\d:.,\s]{1,30}-+ ?>)|- ?>\s*)"
        r"(?:(\d{1,4}): ?)?(\d{1,3}): ?(\d{1,2})(?:[.,:] ?(\d{1,3}))?"
    )

    @staticmethod
    def timestamp_to_ms(groups: Sequence[str]) -> int:
        hours, minutes, seconds, fraction = groups
        return ((int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(
            fraction.ljust(3, "0")
        )


def parse_events(text: str) -> list[SSAEvent]:
    """Everything timed in a subtitle file's text, with its markup still on."""
    text = re.sub(r"\r\r?\n|\r", "\n", text.replace("\ufeff", ""))
    if section := _ASS_EVENTS.search(text):
        dialogue = "\n".join(_standard_dialogue(text[section.end() :]))
        events = SSAFile.from_string(dialogue, format_="ass")
        return [SSAEvent(event.start, event.end, without_ass_styles(event.text)) for event in events]
    if text.lstrip().startswith("WEBVTT"):
        text = "\n".join(_webvtt_cue_lines(text))
    else:
        text = _CUE_NUMBER.sub(r"\n\g<0>", text)
    text = _CUT_OFF_TIMES.sub("\n", re.sub(r"\n{3,}", "\n\n", text))
    events = SSAFile()
    _TimedBlocks.from_file(events, io.StringIO(text), "srt", keep_html_tags=True)
    return events.events


def without_ass_styles(text: str) -> str:
    """In ASS, all braces are styles or comments, and a drawing's text is a list of coordinates."""
    return "" if _ASS_DRAWING.search(text) else _ASS_OVERRIDE.sub("", text).replace(r"\n", r"\N")


def plain_cues(events: Iterable[SSAEvent]) -> list[Cue]:
    """Events as sorted cues of one line each, with nothing said twice."""
    ordered = sorted(events, key=lambda event: event.start)
    shown = [_plain_lines(event.text) for event in ordered]
    cues = (
        Cue(max(event.start, 0) / 1000, max(event.start, event.end, 0) / 1000, " ".join(lines))
        for event, lines in zip(ordered, _unrolled(shown), strict=True)
        if lines
    )
    return list(dict.fromkeys(cues))  # outlined and glowing text is one cue on several layers


def _standard_dialogue(events_section: str) -> Iterator[str]:
    """Dialogue lines with the fields where pysubs2 expects them: it ignores the file's own Format line."""
    names = _ASS_FIELDS
    for line in events_section.split("\n"):
        kind, _, rest = line.strip().partition(":")
        if kind == "Format":
            names = [name.strip().lower() for name in rest.split(",")]
        elif kind == "Dialogue":
            fields = dict(zip(names, rest.split(",", len(names) - 1), strict=False))
            start, end = (_ASS_TIME.fullmatch(fields.get(name, "").strip()) for name in ("start", "end"))
            if start and end:
                times = f"{start[1]}.{start[2] or 0},{end[1]}.{end[2] or 0}"
                yield f"Dialogue: 0,{times},Default,,0,0,0,,{fields.get('text', '')}"


def _webvtt_cue_lines(text: str) -> Iterator[str]:
    """Leaves out comments, styles and cue names, which pysubs2 would add to the cue before them."""
    lines_of_text = None  # None between cues.
    for line in text.split("\n"):
        if "-->" in line and not line.startswith("NOTE"):
            lines_of_text = 0
            yield from ("", line)
        elif not line or (line.isspace() and lines_of_text):  # YouTube starts a cue with a line of one space.
            lines_of_text = None
        elif lines_of_text is not None:
            lines_of_text += 1
            yield line


def _plain_lines(text: str) -> list[str]:
    lines = _LINE_BREAK.split(_MARKUP.sub("", text).replace(r"\h", " "))
    lines = [" ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), line).split()) for line in lines]
    return [line for line in lines if line]


def _unrolled(shown: list[list[str]]) -> list[list[str]]:
    """Rolling captions keep old lines on screen above each new one. Returns only the new lines.

    The whole file decides whether it rolls, so that a "No! / No!" in an ordinary one stays.
    """
    kept = [0, *(_lines_kept(before, after) for before, after in pairwise(shown))]
    scrolls = sum(0 < count < len(lines) for count, lines in zip(kept, shown, strict=False))
    if scrolls < max(2, len(shown) / 4):
        return shown
    return [lines[count:] for count, lines in zip(kept, shown, strict=False)]


def _lines_kept(before: list[str], after: list[str]) -> int:
    return next(
        (count for count in (3, 2, 1) if len(before) >= count and before[-count:] == after[:count]), 0
    )
