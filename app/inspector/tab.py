"""The Inspect tab's Python half: what inspector.js may ask of the server."""

import json
import threading
from functools import partial
from pathlib import Path

from app.bridge.news import Board, Json
from app.bridge.view import Action, View
from app.inspector.case.corrections import json_lines
from app.inspector.desk import Desk
from app.inspector.desks import Desks
from app.inspector.overview.overview import overview
from app.inspector.report.report import report_html
from app.inspector.study import Evaluation, Inspection, Study
from app.search.tab import SearchTab
from app.search.visit import Visit
from app.server.errors import sentence
from app.server.gate import Gate
from app.server.uploads import uploaded
from extractors.errors import InputError
from extractors.runtime.jobs import Job
from grounding.evaluation.corpus import Corpus
from grounding.evaluation.failures import KINDS
from grounding.evaluation.labels import read_labels

LARGEST_UPLOAD_MB = 100
"""TVR's training labels have 23 MB."""


class InspectorTab:
    def __init__(self, search: SearchTab, opening: Inspection | None, gate: Gate) -> None:
        self.search, self._gate = search, gate
        self.local = not gate.public
        """Only on a server that none but its own computer can reach may a visitor name a path."""
        if opening is None:
            example, default = Study.example(), search.models.default
            opening = Inspection(example, [Evaluation.plan(default, search.models[default], example)])
        self._opening = opening
        self.desks = Desks(search.finder, opening, gate)
        self._lock = threading.Lock()

    def view(self) -> View:
        desk = self.desk
        quick: dict[str, Action] = {
            "sit": self.desks.sit,
            "state": self.state,
            "menu": self.menu,
            "dropEvaluation": self.drop_evaluation,
            "predictions": self.predictions,
            "labels": self.labels,
            "openSearch": self.open_search,
            "transcode": self.transcode,
            "save": self.save,
        }
        slow: dict[str, Action] = {
            "openSet": self.open_set,
            "addEvaluation": self.add_evaluation,
            "overview": lambda session, *indices: overview(*map(desk(session).evaluation, indices)),
            "report": lambda session, *indices: report_html(
                *map(desk(session).evaluation, indices), finder=self.search.finder
            ),
            "openCase": self.open_case,
            "explain": lambda session, text, model: desk(session).case.explain(
                text, self._model(session, model)
            ),
            "locate": lambda session, text, seconds: desk(session).case.locate(text, seconds),
        }
        actions = quick | {name: self._gate.queued(action) for name, action in slow.items()}
        topics = {
            "inspector": lambda session: Board(partial(self.state, session)),
            "case": lambda session: self._visit(session).news,
        }
        return View("Inspect", "inspector/inspector.js", actions, topics)

    def desk(self, session: str) -> Desk:
        return self.desks[session]

    def state(self, session: str) -> Json:
        """Also starts the next evaluation that is waiting, so that a visitor has one going at a time."""
        desk = self.desk(session)
        with self._lock:
            unfinished = (one for one in desk.evaluations if one.predictions is None and not one.failed)
            waiting = next(unfinished, None)
            if waiting and not waiting.job:
                waiting.job = Job(partial(self._evaluate, waiting))
        models = self._models(session)
        evaluations = [
            {
                "name": evaluation.name,
                "model": next((label for label, model in models.items() if model == evaluation.model), None),
                "ready": evaluation.predictions is not None,
                "done": evaluation.job.fraction if evaluation.job else 0,
                "error": failure_of(evaluation),
            }
            for evaluation in desk.evaluations
        ]
        return {
            "set": desk.study.path.name,
            "queries": len(desk.study.labels),
            "videos": len({label.vid for label in desk.study.labels}),
            "searchable": bool(desk.study.corpus),
            "evaluations": evaluations,
            "corrected": list(desk.corrections.read()),
            "preparing": self.search.preparation.latest,
        } | self.menu(session)

    def menu(self, session: str) -> Json:
        """What a case needs of the state."""
        models = list(self._models(session))
        return {"models": models, "model": self.search.models.default, "local": self.local, "kinds": KINDS}

    def open_set(self, session: str, form: dict[str, str]) -> None:
        """`form` is the dialog's: uploads, a model's label and, where those are allowed, paths."""
        places = {
            name: self._path(form[name]) for name in ("videos", "subtitles", "features") if form.get(name)
        }
        if not (form.get("labelsPath") or form.get("labels")):
            raise InputError("There are no labels to open: choose a file.")
        path = self._path(form["labelsPath"]) if form.get("labelsPath") else self._upload(form["labels"])
        study = Study.read(path, Corpus.at(**places))
        self.desk(session).replace_study(study, self._new_evaluation(session, study, form))

    def add_evaluation(self, session: str, form: dict[str, str]) -> None:
        desk = self.desk(session)
        desk.add_evaluation(self._new_evaluation(session, desk.study, form))

    def drop_evaluation(self, session: str, index: int) -> None:
        desk = self.desk(session)
        desk.drop_evaluation(evaluation := desk.evaluation(index))
        if self.local:  # Elsewhere, other visitors may be waiting for one of the operator's evaluations.
            evaluation.cancel()

    def predictions(self, session: str, index: int) -> str:
        return "".join(
            json.dumps(row) + "\n" for row in self.desk(session).evaluation(index).predictions or []
        )

    def labels(self, session: str, which: str) -> str:
        """Those saved beside the open "case" or for the "set"; or the "whole" set, corrected."""
        desk = self.desk(session)
        labels = (desk.case if which == "case" else desk).corrections.read()
        if which == "whole":
            labels = {str(label.qid): label for label in read_labels(desk.study.path)[0]} | labels
        if not labels:
            raise InputError("No label has been saved yet: open a case, drag its segment and save it.")
        return json_lines(labels.values())

    def open_case(self, session: str, evaluation: int, index: int) -> Json:
        desk = self.desk(session)
        return desk.open_case(index).describe() | {"answer": desk.evaluation(evaluation).answer(index)}

    def open_search(self, session: str, name: str) -> Json:
        visit = self.search.visits[session]
        model = next((label for label, model in self._models(session).items() if model == visit.model), None)
        return self.desk(session).open_search(visit, str(name)[:255]).describe() | {"model": model}

    def transcode(self, session: str, webm: bool) -> None:
        visit = self._visit(session)
        visit.webm = webm
        visit.prepare_playback(transcode=True)

    def save(self, session: str, vid: str, text: str, spans: list[list[float]] | None) -> Json:
        case = self.desk(session).case
        if vid != case.label.vid:
            raise InputError("Another video has been opened since: open this case again, then save it.")
        saved = case.save(
            text, None if spans is None else [(float(start), float(end)) for start, end in spans]
        )
        return {"saved": saved, "path": str(case.corrections.path) if self.local else None}

    def _visit(self, session: str) -> Visit:
        if not (visit := self.desk(session).case.visit):
            raise InputError("This case has no video to play.")
        return visit

    def _new_evaluation(self, session: str, study: Study, form: dict[str, str]) -> Evaluation:
        if form.get("predictions"):
            return Evaluation.read(self._upload(form["predictions"]), study)
        if not form.get("checkpoint"):
            name = form.get("model") or self.search.models.default
            return Evaluation.plan(name, self._model(session, name), study)
        path = str(self._path(form["checkpoint"]))
        self.search.finder.grounder(path)  # A wrong path is refused now, while the form is open.
        self.desk(session).checkpoints[form["checkpoint"]] = path
        return Evaluation.plan(Path(path).name, path, study)

    def _evaluate(self, evaluation: Evaluation, job: Job[None]) -> None:
        def progress(task: str, fraction: float) -> None:
            job.check()
            job.report(task, fraction)

        with self._gate.place():
            evaluation.evaluate(self.search.finder, progress)

    def _models(self, session: str) -> dict[str, str]:
        known = self.search.models.choices
        given = {
            evaluation.name: evaluation.model
            for evaluation in self._opening.evaluations
            if evaluation.model and evaluation.model not in known.values()
        }
        return given | known | self.desk(session).checkpoints

    def _model(self, session: str, label: str) -> str:
        return self._models(session).get(label) or self.search.models[label]

    def _path(self, text: str) -> Path:
        if not self.local:
            raise InputError("This server is open to others, so it reads no paths: upload the files.")
        return Path(text.strip().strip('"')).expanduser()

    def _upload(self, handle: str) -> Path:
        file = uploaded(handle)
        largest_mb = LARGEST_UPLOAD_MB if self.local else self._gate.limits.subtitle_mb
        if file.stat().st_size > largest_mb * 1e6:
            raise InputError(
                f"{file.name} is over the limit of {largest_mb:g} MB; give it to scrubless inspect."
            )
        return file


def failure_of(evaluation: Evaluation) -> str | None:
    if not ((job := evaluation.job) and evaluation.failed):
        return None
    return sentence(job.error) if job.error else "Cancelled."
