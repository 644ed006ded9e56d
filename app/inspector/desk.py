"""One visitor's set, evaluations, open case and saved labels. Only what the operator opened is shared."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from app.inspector.case.case import OpenCase
from app.inspector.case.corrections import Corrections
from app.inspector.study import Evaluation, Inspection, Study
from app.search.visit import Visit
from extractors.cache import fingerprint
from extractors.errors import InputError
from grounding.evaluation.labels import Label
from grounding.evaluation.predict import open_labelled
from grounding.finder import Finder
from grounding.video import Video

MOST_EVALUATIONS = 12
SEARCH_LABELS = "search.jsonl"


class Desk:
    def __init__(
        self, finder: Finder, opening: Inspection, label_folder: Path, admit: Callable[[Video], None]
    ) -> None:
        self.study, self.evaluations = opening.study, list(opening.evaluations)
        self.checkpoints: dict[str, str] = {}
        self.label_folder = label_folder
        self.last_used = time.monotonic()
        self._finder, self._opening, self._admit = finder, opening, admit
        self._case: OpenCase | None = None
        self._owned: OpenCase | None = None
        """The last case whose video was opened here, and not by the Search tab."""
        self._changing = threading.RLock()

    @property
    def case(self) -> OpenCase:
        if not self._case:
            raise InputError("No case is open: choose one from the table.")
        return self._case

    @property
    def corrections(self) -> Corrections:
        """Those of the open set. Its content counts, not its name, since a qid may be only a row's number."""
        path = self.study.path
        return Corrections(self.label_folder / f"{path.stem[:60]}-{fingerprint(path)[:8]}.jsonl")

    def evaluation(self, index: int) -> Evaluation:
        if index not in range(len(self.evaluations)):
            raise InputError("That evaluation is no longer open: reload the page.")
        return self.evaluations[index]

    def replace_study(self, study: Study, evaluation: Evaluation) -> None:
        with self._changing:
            self._close_video()
            for other in self.evaluations:
                self.drop_evaluation(other)
            self.study, self.evaluations = study, [evaluation]

    def add_evaluation(self, evaluation: Evaluation) -> None:
        with self._changing:
            if len(self.evaluations) >= MOST_EVALUATIONS:
                raise InputError(
                    f"{MOST_EVALUATIONS} evaluations are open, which is the limit: open the set again."
                )
            names, name = {other.name for other in self.evaluations}, evaluation.name
            for number in range(2, len(names) + 2):
                if evaluation.name in names:
                    evaluation.name = f"{name} ({number})"
            self.evaluations.append(evaluation)

    def drop_evaluation(self, evaluation: Evaluation) -> None:
        with self._changing:
            self.evaluations = [other for other in self.evaluations if other is not evaluation]
            if evaluation not in self._opening.evaluations:
                evaluation.cancel()

    def open_case(self, index: int) -> OpenCase:
        with self._changing:
            if index not in range(len(self.study.labels)):
                raise InputError("That case is no longer open: reload the page.")
            label, corpus, last = self.study.labels[index], self.study.corpus, self._owned
            case = OpenCase(label, self.corrections)
            if last and last.label.vid == label.vid and not (last.video and last.video.closed):
                case.video, case.visit = last.video, last.visit
            elif corpus:
                self._close_video()
                siblings = [other for other in self.study.labels if other.vid == label.vid]
                case.video = open_labelled(self._finder, corpus, siblings)
                self._admit(case.video)
                case.visit = Visit(case.video) if case.video.media else None
            self._case = self._owned = case
            return case

    def open_search(self, visit: Visit, name: str) -> OpenCase:
        if visit.query is None:
            raise InputError("There is no answer to explain yet: search first.")
        picture = visit.query if isinstance(visit.query, Path) else None
        label = Label("", "" if picture else str(visit.query), name, visit.video.duration, (), labelled=False)
        corrections = Corrections(self.label_folder / SEARCH_LABELS)
        self._case = OpenCase(label, corrections, visit.video, visit, picture)
        return self._case

    def take_over(self, earlier: "Desk") -> None:
        self.study, self.evaluations = earlier.study, list(earlier.evaluations)
        self.checkpoints = dict(earlier.checkpoints)

    def rest(self) -> None:
        """Lets go of the video and keeps all else, so that the open case can still be saved."""
        with self._changing:
            if self._owned and (opened := self._owned.visit or self._owned.video):
                opened.close()

    def _close_video(self) -> None:
        self.rest()
        self._case = self._owned = None
