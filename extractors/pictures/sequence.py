"""Joins the scans of a video's stretches, in order, into one list of pictures."""

from typing import NamedTuple

from extractors.pictures.chunk import Arrays
from extractors.pictures.likeness import Recent


class Row(NamedTuple):
    start: float
    time: float
    is_cut: bool
    chunk: int
    number: int
    """With `chunk`, the picture that is embedded for this one: itself, or an earlier one just like it."""


class Sequence:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.originals: list[list[int]] = []
        """For each chunk that has been added, the numbers of its pictures that need an embedding."""
        self._recent, self._after_cut = Recent(), True

    def add(self, scan: Arrays) -> None:
        chunk, originals = len(self.originals), []
        for number, thumbnail in enumerate(scan["thumbnails"]):
            is_cut = bool(scan["cuts"][number]) if number else self._after_cut
            earlier = self._recent.original(len(self.rows), thumbnail.copy())
            is_new = earlier == len(self.rows)
            source = (chunk, number) if is_new else self.rows[earlier][-2:]
            if is_new:
                originals.append(number)
            if is_new or is_cut or source != self.rows[-1][-2:]:
                self.rows.append(Row(scan["starts"][number], scan["times"][number], is_cut, *source))
        self._after_cut = bool(scan["ends_on_cut"]) or not self.rows
        self.originals.append(originals)
