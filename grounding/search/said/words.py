"""Where a query's very words are spoken. Needs no dictionary, so names, numbers and any script count."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|\d+|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.VERSION1)
"""In scripts written without spaces each character is a word, and phrases do the rest."""
OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+|['’]")
SAME_STEM = 0.5
"""The share of letter triples that two forms of one word have in common, at least."""


def split_words(text: str) -> list[str]:
    """The words as someone might type them: in lower case, without accents or apostrophes."""
    plain = OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return WORD.findall(unicodedata.normalize("NFC", plain))


def letter_triples(word: str) -> set[str]:
    if word.isdigit():
        return {word}  # 1995 is no form of 1996.
    return {f" {word}"[i : i + 3] for i in range(max(len(word) - 1, 1))}


@dataclass(frozen=True)
class WordMatch:
    """A query of Q words against C cues."""

    counts: np.ndarray
    """(Q, C) how often each word is in each cue; another form of it counts for less."""
    weights: np.ndarray
    """(Q,) from 0 to 1: how much finding each word tells."""
    phrase: np.ndarray
    """(C,) the share of the query that is spoken word for word through the cue."""
    quoted: np.ndarray
    """(C,) the share of the cue that is word for word in the query."""
    run: np.ndarray
    """(C,) the length in words of the longest such run that passes through the cue."""


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        lines = [split_words(text) for text in texts]
        numbers: dict[str, int] = {}
        self.spoken = np.array([numbers.setdefault(w, len(numbers)) for line in lines for w in line], int)
        self.lengths = np.array([len(line) for line in lines])
        self.cue_of = np.repeat(np.arange(len(lines)), self.lengths)
        self.sizes = np.zeros(len(numbers))
        self.holders: dict[str, list[int]] = defaultdict(list)
        for word, number in numbers.items():
            triples = letter_triples(word)
            self.sizes[number] = len(triples)
            for triple in triples:
                self.holders[triple].append(number)

    def match(self, query: str) -> WordMatch:
        words = split_words(query) or [""]
        cues = len(self.lengths)
        counts = np.zeros((len(words), cues), np.float32)
        runs = np.zeros((len(words) + 1, len(self.spoken) + 1), np.int16)
        for row, word in enumerate(words):
            likeness = self._likeness(word)[self.spoken]
            places = np.flatnonzero(likeness)
            counts[row] = np.bincount(self.cue_of[places], likeness[places], cues)
            runs[row + 1, places + 1] = runs[row, places] + 1

        # The first pass counted up each run of shared words; this one hands its length back to all of them.
        for row in range(len(words) - 1, 0, -1):
            np.maximum(runs[row, :-1], runs[row + 1, 1:] * (runs[row, :-1] > 0), out=runs[row, :-1])
        longest = runs.max(0)[1:]
        run = np.zeros(cues)
        np.maximum.at(run, self.cue_of, longest)
        in_phrase = longest >= np.clip(run[self.cue_of], min(2, len(words)), 3)
        quoted = np.bincount(self.cue_of, in_phrase, cues) / np.maximum(self.lengths, 1)

        rarity = np.log((cues + 20) / ((counts > 0).sum(1) + 1)) / np.log(cues + 20)
        # A few minutes of talk are too few to show which words are common, but short ones mostly are.
        substance = [1.0 if word.isdigit() else min(len(word.encode()) / 6, 1.0) for word in words]
        return WordMatch(counts, rarity * substance + 1e-3, run / len(words), quoted, run)

    def _likeness(self, word: str) -> np.ndarray:
        """From 0 to 1 for each distinct spoken word."""
        triples = letter_triples(word)
        shared = Counter(number for triple in triples for number in self.holders.get(triple, ()))
        likeness = np.zeros(len(self.sizes), np.float32)
        likeness[list(shared)] = list(shared.values())
        likeness *= 2 / (self.sizes + len(triples))
        return np.where(likeness > SAME_STEM, likeness, 0)
