"""One HTML file that needs nothing else: the page's own overview, and the worst cases with their pictures."""

from __future__ import annotations

import base64
import io
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from app.inspector.case.explanation import explanation_data
from app.inspector.overview.overview import overview
from app.inspector.study import Evaluation
from app.player.data import cues_data
from app.server.routes import CODE
from extractors.media.frames import read_frames
from extractors.media.probe import Media
from extractors.progress import Progress, silent
from grounding.evaluation.failures import SUCCESSES
from grounding.evaluation.labels import Window
from grounding.evaluation.predict import open_labelled

if TYPE_CHECKING:
    from grounding.finder import Finder

SIGNATURE = '<meta name="generator" content="Scrubless report" />'
STYLES = (
    "widgets/base.css",
    "search/search.css",
    "inspector/drawing/cards.css",
    "inspector/overview/overview.css",
    "inspector/report/report.css",
)
IMPORT = re.compile(r'(?<=from ")\.[./\w]+\.js(?=")')
WORST = 12
STRIP_FRAMES, STRIP_HEIGHT = 4, 120


def report_html(
    evaluation: Evaluation,
    rival: Evaluation | None = None,
    *,
    finder: Finder | None,
    worst: int = WORST,
    progress: Progress = silent,
) -> str:
    """With no `finder`, the worst cases have their times alone."""
    chosen, cases = worst_cases(evaluation)[:worst], []
    for index in chosen:
        cases.append({"index": index} | (evidence(evaluation, index, finder) if finder else {}))
        progress("Writing the report", len(cases) / len(chosen))
    data = json.dumps({"overview": overview(evaluation, rival), "worst": cases})
    return Template(text_of("inspector/report/report.html")).substitute(
        signature=SIGNATURE,
        styles="\n".join(map(text_of, STYLES)),
        overview=text_of("inspector/overview/overview.html"),
        plotly=data_url("text/javascript", CODE["plotly.js"].read_bytes()),
        modules=json.dumps({"imports": modules("inspector/report/report.js")}),
        data=data.replace("<", "\\u003c"),  # No query can then close the script that holds it.
    )


def worst_cases(evaluation: Evaluation) -> list[int]:
    """The failures: the least overlap first, and among equals the most confident.

    A video's queries tend to fail alike, so each video has one turn before any has a second.
    """
    failures = {
        index: outcome for index, outcome in enumerate(evaluation.outcomes) if outcome.kind not in SUCCESSES
    }
    ranked = sorted(failures, key=lambda index: (failures[index].iou, -(failures[index].confidence or 0)))
    turns: defaultdict[str, Iterator[int]] = defaultdict(count)
    return sorted(ranked, key=lambda index: next(turns[evaluation.study.labels[index].vid]))


def evidence(evaluation: Evaluation, index: int, finder: Finder) -> dict[str, Any]:
    label, outcome = evaluation.study.labels[index], evaluation.outcomes[index]
    corpus = evaluation.study.corpus
    if not corpus:
        return {}
    found: dict[str, Any] = {}
    with open_labelled(finder, corpus, [label]) as video:
        if evaluation.model:
            found["explanation"] = explanation_data(
                video.explain(label.query, model=evaluation.model), label.windows
            )
        for name, span in (("truth", outcome.truth), ("predicted", outcome.predicted)):
            if span:
                said = cues_data(cue for cue in video.cues if cue.start < span[1] and span[0] < cue.end)
                frames = filmstrip(video.media, span) if video.media and video.media.has_video else []
                found[name] = {"cues": said, "frames": frames}
    return found


def filmstrip(media: Media, span: Window) -> list[str]:
    times = span[0] + (span[1] - span[0]) * (np.arange(STRIP_FRAMES) + 0.5) / STRIP_FRAMES
    urls = []
    for frame in read_frames(media, times, (round(STRIP_HEIGHT * media.width / media.height), STRIP_HEIGHT)):
        Image.fromarray(frame).save(jpeg := io.BytesIO(), "JPEG", quality=80)
        urls.append(data_url("image/jpeg", jpeg.getvalue()))
    return urls


def modules(name: str) -> dict[str, str]:
    """An import map of this module and all that it imports, each under its path in app/."""

    def resolved(imported: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(name), imported))

    source = text_of(name)
    found = {name: data_url("text/javascript", IMPORT.sub(lambda path: resolved(path[0]), source).encode())}
    for imported in IMPORT.findall(source):
        found |= modules(resolved(imported))
    return found


def text_of(name: str) -> str:
    return CODE[name].read_text(encoding="utf-8")


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
