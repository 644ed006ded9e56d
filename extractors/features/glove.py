"""GloVe's word vectors. Every word is kept: "before", "up" and "not" decide which moment is meant."""

import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from extractors.cache import Cache, fingerprint
from extractors.encoders.hub import HubModel
from extractors.errors import ModelError
from extractors.features.extractor import TextExtractor
from extractors.files import replacing

ARCHIVE = "glove.6B.zip"
# Not pinned to a commit, but a checkpoint pins the vectors by their content.
HUB = HubModel("stanfordnlp/glove", "main", (ARCHIVE,))
WORD = re.compile(r"\w+(?=n't)|n't|(?<=\w)'\w+|\w+|[^\w\s]")
"""As GloVe's corpus was split: "doesn't" is "does" and "n't"."""
MAX_TOKENS = 128


class Words(TextExtractor):
    """Words with no features, for a network that learns its own vectors."""

    @property
    def width(self) -> int:
        return 0

    def identity(self) -> dict[str, Any]:
        return {"max_tokens": MAX_TOKENS}

    def tokenize(self, text: str) -> list[str]:
        return WORD.findall(text.lower().replace("’", "'"))[:MAX_TOKENS] or [""]

    def embed(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [np.zeros((len(self.tokenize(text)), 0), np.float32) for text in texts]


class Glove(Words):
    """A word that GloVe lacks is all zeros."""

    @property
    def width(self) -> int:
        return self._index[0]

    def identity(self) -> dict[str, Any]:
        return {"weights": fingerprint(self._table), **super().identity()}

    def embed(self, texts: Sequence[str]) -> list[np.ndarray]:
        width, offsets = self._index
        tokenized = [self.tokenize(text) for text in texts]
        vectors, unknown = {}, np.zeros(width, np.float32)
        with self._table.open("rb") as file:
            for word in {word for words in tokenized for word in words}:
                if (offset := offsets.get(word.encode())) is not None:
                    file.seek(offset)
                    vectors[word] = self._vector(file.readline())
        return [np.stack([vectors.get(word, unknown) for word in words]) for words in tokenized]

    @cached_property
    def _index(self) -> tuple[int, dict[bytes, int]]:
        """The width, and where each word's line begins. The largest table has 5 GB, so it stays on disk."""
        offsets: dict[bytes, int] = {}
        with self._table.open("rb") as file:
            first = file.readline()
            is_header = re.fullmatch(rb"\d+ \d+\s*", first)  # As word2vec's tools write: words and width.
            width = int(first.split()[1]) if is_header else len(self._vector(first))
            offset = file.seek(0)
            for line in file:
                # A few entries have spaces in them, such as ". . .", and must not pass for ".".
                if line.rstrip().count(b" ") == width:
                    offsets.setdefault(line.partition(b" ")[0], offset)
                offset += len(line)
        return width, offsets

    def _vector(self, line: bytes) -> np.ndarray:
        try:
            return np.stack([np.float32(value) for value in line.split()[1:]])
        except ValueError:
            raise ModelError(
                f"{self._table} is not GloVe's text file; name one like glove.6B.300d.txt."
            ) from None

    @cached_property
    def _table(self) -> Path:
        path = self.locate(HUB)
        path = path / ARCHIVE if path.is_dir() else path
        if path.suffix != ".zip":
            return path
        unpacked = Cache().models / f"glove-{fingerprint(path)}.txt"
        if not unpacked.exists():
            try:
                with ZipFile(path) as archive, replacing(unpacked) as partial, partial.open("wb") as file:
                    widest = max(archive.infolist(), key=lambda member: member.file_size)
                    shutil.copyfileobj(archive.open(widest), file)
            except (BadZipFile, ValueError):
                raise ModelError(f"{path} is damaged; download it again.") from None
        return unpacked
