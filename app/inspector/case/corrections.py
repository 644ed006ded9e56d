"""The labels that a user saves, in a file of their own: the set's own file is never written to."""

import json
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from extractors.errors import InputError
from extractors.files import write_atomically
from grounding.evaluation.labels import Label, read_labels


class Corrections:
    """Read afresh for each change, since another tab or another server may share the file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> dict[str, Label]:
        """By qid."""
        if not self.path.is_file() or not self.path.stat().st_size:
            return {}
        labels, report = read_labels(self.path)
        if report.dropped:  # The next save would lose those rows.
            raise InputError(f"{self.path} has a row that is not a label; correct or remove it.")
        return {str(label.qid): label for label in labels}

    def put(self, qid: str, label: Label | None) -> None:
        """None removes the label."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_name(".lock")):
                labels = self.read() | {qid: label}
                write_atomically(self.path, json_lines(filter(None, labels.values())).encode())
        except OSError as error:
            raise InputError(f"The label could not be saved ({error.strerror}); try again.") from error


def json_lines(labels: Iterable[Label]) -> str:
    """In QVHighlights' format."""
    records = (
        {"qid": label.qid, "query": label.query, "vid": label.vid}
        | ({"relevant_windows": label.windows} if label.labelled else {})
        | {name: value for name in ("duration", "type") if (value := getattr(label, name))}
        for label in labels
    )
    return "".join(json.dumps(record) + "\n" for record in records)
