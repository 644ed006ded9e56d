"""Joins the scans of a video's stretches, in order, into one list of pictures."""

from typing import NamedTuple

import numpy as np

from extractors.pictures.chunk import Arrays, is_last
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
        self.pages = 0
        """How many of the next chunk's pages have been added."""
        self._count, self._new = 0, list[int]()
        self._recent, self._after_cut = Recent(), True

    def add(self, page: Arrays) -> None:
        chunk = len(self.originals)
        for index, thumbnail in enumerate(page["thumbnails"]):
            number = self._count + index
            is_cut = bool(page["cuts"][index]) if number else self._after_cut
            earlier = self._recent.original(len(self.rows), thumbnail)
            is_new = earlier == len(self.rows)
            source = (chunk, number) if is_new else self.rows[earlier][-2:]
            if is_new:
                self._new.append(number)
            if is_new or is_cut or source != self.rows[-1][-2:]:
                self.rows.append(Row(page["starts"][index], page["times"][index], is_cut, *source))
        self.pages, self._count = self.pages + 1, self._count + len(page["thumbnails"])
        if is_last(page):
            self._after_cut = bool(page["ends_on_cut"]) or not self.rows
            self.originals.append(self._new)
            self.pages, self._count, self._new = 0, 0, []

    def to_arrays(self) -> Arrays:
        return {name: np.array([getattr(row, name) for row in self.rows]) for name in Row._fields}

    @classmethod
    def from_arrays(cls, arrays: Arrays, chunks: int) -> "Sequence":
        """A finished one, to which nothing more is added."""
        sequence = cls()
        sequence.rows = list(map(Row, *(arrays[name].tolist() for name in Row._fields)))
        sequence.originals = [[] for _ in range(chunks)]
        for chunk, number in sorted({row[-2:] for row in sequence.rows}):
            sequence.originals[chunk].append(number)
        return sequence
