"""One visitor's set, runs, open case and saved labels. Only what the operator opened is shared."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from app.inspector.case.case import Case
from app.inspector.case.corrections import Corrections
from app.inspector.study import Inspection, Run, Study
from app.search.visit import Visit
from extractors.cache import fingerprint
from extractors.errors import InputError
from grounding.evaluation.labels import Label
from grounding.evaluation.predict import open_labelled
from grounding.finder import Finder
from grounding.video import Video

MOST_RUNS = 12
SEARCH_LABELS = "search.jsonl"


class Desk:
    def __init__(
        self, finder: Finder, opening: Inspection, label_folder: Path, admit: Callable[[Video], None]
    ) -> None:
        self.study, self.runs = opening.study, list(opening.runs)
        self.checkpoints: dict[str, str] = {}
        self.label_folder = label_folder
        self.last_used = time.monotonic()
        self._finder, self._opening, self._admit = finder, opening, admit
        self._case: Case | None = None
        self._owned: Case | None = None
        """The last case whose video was opened here, and not by the Search tab."""
        self._changing = threading.RLock()

    @property
    def case(self) -> Case:
        if not self._case:
            raise InputError("No case is open: choose one from the table.")
        return self._case

    @property
    def corrections(self) -> Corrections:
        """Those of the open set. Its content counts, not its name, since a qid may be only a row's number."""
        path = self.study.path
        return Corrections(self.label_folder / f"{path.stem[:60]}-{fingerprint(path)[:8]}.jsonl")

    def run(self, index: int) -> Run:
        if index not in range(len(self.runs)):
            raise InputError("That run is no longer open: reload the page.")
        return self.runs[index]

    def replace_study(self, study: Study, run: Run) -> None:
        with self._changing:
            self._close_video()
            for other in self.runs:
                self.drop_run(other)
            self.study, self.runs = study, [run]

    def add_run(self, run: Run) -> None:
        with self._changing:
            if len(self.runs) >= MOST_RUNS:
                raise InputError(f"{MOST_RUNS} runs are open, which is the limit: open the set again.")
            names, name = {other.name for other in self.runs}, run.name
            for number in range(2, len(names) + 2):
                if run.name in names:
                    run.name = f"{name} ({number})"
            self.runs.append(run)

    def drop_run(self, run: Run) -> None:
        with self._changing:
            self.runs = [other for other in self.runs if other is not run]
            if run not in self._opening.runs:
                run.cancel()

    def open_case(self, index: int) -> Case:
        with self._changing:
            if index not in range(len(self.study.labels)):
                raise InputError("That case is no longer open: reload the page.")
            label, corpus, last = self.study.labels[index], self.study.corpus, self._owned
            case = Case(label, self.corrections)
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

    def open_search(self, visit: Visit, name: str) -> Case:
        if visit.query is None:
            raise InputError("There is no answer to explain yet: search first.")
        picture = visit.query if isinstance(visit.query, Path) else None
        label = Label("", "" if picture else str(visit.query), name, visit.video.duration, ())
        corrections = Corrections(self.label_folder / SEARCH_LABELS)
        self._case = Case(label, corrections, visit.video, visit, picture)
        return self._case

    def take_over(self, earlier: "Desk") -> None:
        self.study, self.runs = earlier.study, list(earlier.runs)
        self.checkpoints = dict(earlier.checkpoints)

    def rest(self) -> None:
        """Lets go of the video and keeps all else, so that the open case can still be saved."""
        with self._changing:
            if self._owned and (opened := self._owned.visit or self._owned.video):
                opened.close()

    def _close_video(self) -> None:
        self.rest()
        self._case = self._owned = None
