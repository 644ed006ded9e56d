"""The one video that a visitor is looking into: a case of the set, or the Search tab's answer."""

from __future__ import annotations

import math
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app.inspector.case.corrections import Corrections
from app.inspector.case.explanation import explanation_data
from app.player.data import cues_data
from app.search.visit import Visit
from extractors.cache import digest, fingerprint
from extractors.errors import InputError
from grounding.evaluation.failures import nearest, outcome_of
from grounding.evaluation.labels import Label, Window
from grounding.evaluation.predictions import prediction_of
from grounding.query import Query
from grounding.video import Video


@dataclass
class OpenCase:
    label: Label
    """It is not `labelled` if it comes from the Search tab."""
    corrections: Corrections
    video: Video | None = None
    visit: Visit | None = None
    """What plays the video, where there is a file to play."""
    picture: Path | None = None
    """The query, if that was a picture."""

    def describe(self) -> dict[str, Any]:
        video, media = self.video, self.video and self.video.media
        return {
            "vid": self.label.vid,
            "query": "" if self.picture else self.label.query,
            "duration": self.duration,
            "searchable": bool(video),
            "playable": bool(media),
            "hasPicture": bool(media and media.has_video),
            "cues": cues_data(video.cues if video else []),
            "saved": self._saved(self.label.query),
        }

    @property
    def duration(self) -> float | None:
        return (self.video and self.video.duration) or self.label.duration

    def explain(self, text: str, model: str) -> dict[str, Any]:
        video = self._video()
        try:
            explanation = video.explain(self._query(text), model=model)
        except CancelledError:
            raise InputError("The search was stopped: run it again.") from None
        answer, saved = explanation.answer, self._saved(text)
        own = self._is_own(" ".join(text.split()))
        label = self.label if own else replace(self.label, windows=saved or (), labelled=saved is not None)
        return explanation_data(explanation, label.windows) | {
            "outcome": vars(outcome_of(prediction_of(answer, label), label)) if label.labelled else None,
            "duration": answer.duration,
            "cues": cues_data(video.cues),
            "saved": saved,
        }

    def locate(self, text: str, seconds: float) -> list[list[float]]:
        return self._video().locate(self._query(text), seconds).tolist()

    def save(self, text: str, spans: list[Window] | None) -> tuple[Window, ...] | None:
        """Labels the sentence with one span, or with none as absent. None takes the label back.

        Gives what is now saved.
        """
        query = Query.parse(text).text
        qid = self._qid(query)
        if spans is None:
            self.corrections.put(str(qid), None)
            return None
        windows = self._windows_with(query, spans[0]) if spans else ()
        # A type such as "absent" or "once" holds only while the thing stays absent, or present.
        same = self._is_own(query) and bool(windows) == bool(self.label.windows)
        kind = self.label.type if same else None if windows else "absent"
        self.corrections.put(str(qid), Label(qid, query, self.label.vid, self.duration, windows, kind))
        return windows

    def _windows_with(self, query: str, span: Window) -> tuple[Window, ...]:
        """Of several true moments, only the nearest is moved."""
        start, end = round(max(span[0], 0), 3), round(min(span[1], self.duration or math.inf), 3)
        if not 0 <= start < end < math.inf:
            raise InputError("The segment is empty or outside the video: drag its handles, then save it.")
        windows = [(start, end)]
        if self._is_own(query) and self.label.windows:
            known = self._saved(query) or self.label.windows
            windows += [window for window in known if window != nearest(known, (start, end))]
        return tuple(sorted(windows))

    def _is_own(self, query: str) -> bool:
        """Whether the set's label is about this sentence."""
        return self.label.labelled and query == self.label.query

    def _qid(self, query: str) -> int | str:
        """The set's own for the set's own sentence. Any other sentence is a new label."""
        if self._is_own(query):
            return self.label.qid
        content = fingerprint(self.visit.media.path) if self.visit else None
        return f"saved-{digest([self.label.vid, content, query])[:12]}"

    def _saved(self, text: str) -> tuple[Window, ...] | None:
        label = self.corrections.read().get(str(self._qid(" ".join(text.split()))))
        return label.windows if label else None

    def _query(self, text: str) -> str | Path:
        return self.picture if self.picture and not text.strip() else str(text)

    def _video(self) -> Video:
        if not self.video:
            raise InputError(
                "This set has nothing to search: open it with its videos, subtitles or features."
            )
        return self.video
