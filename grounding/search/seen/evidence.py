"""The "seen" evidence, as named channels: how well the pictures fit the query, and how the scene changes.

It holds likenesses only, so what a network learns from it carries over to any subject.
"""

from functools import cached_property

import numpy as np

from extractors.vectors import unit
from grounding.search.seen.footage import REACHES, Footage
from grounding.search.seen.query import EncodedQuery

NEAREST_SENTENCES = 30
RUN_LEVELS = (0.45, 0.62, 0.8)
"""The runs of pictures above each of these are simple answers, for the network to start from."""

Channels = dict[str, np.ndarray]


class SeenEvidence:
    """One query against the footage. Scores are in the bank's units."""

    def __init__(
        self, footage: Footage, query: EncodedQuery, closer: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        """`closer` gives some rows of rough footage, and their whole embeddings."""
        self.footage, self.pictures, self.query = footage, footage.pictures, query
        likeness = footage.bank.sentences @ query.embedding
        self._nearest = footage.bank.sentences[np.argsort(likeness)[-NEAREST_SENTENCES:]].mean(axis=0)
        (self.scores, self.fit), self.levels = self._score(self.pictures.embeddings), footage.levels
        self.is_whole, self.first_fit = np.full(len(self.fit), self.pictures.is_whole), self.fit.copy()
        if closer:
            rows, embeddings = closer
            self.levels, self.is_whole[rows] = self.levels.copy(), True
            self.scores[rows], self.fit[rows] = self._score(embeddings)
            self.levels[rows] = footage.bank.levels(embeddings)
        self.level = relative(self.fit)
        """(N,) from 0 for the pictures that fit worst to 1 for the best."""

    def channels(self, edges: np.ndarray) -> Channels:
        """(T,) each, for the T cells between `edges`, which may be of any length and cover any stretch."""
        rows = self.pictures.rows(edges[0], edges[-1])
        part, curves = self.pictures.part(rows), self._curves
        means = part.average(np.column_stack([curve[rows] for curve in curves.values()]), edges)
        channels = dict(zip(curves, means.T, strict=True))
        firsts = (np.searchsorted(part.borders, edges[:-1] + 1e-6) - 1).clip(0, len(part.times) - 1)
        for name, how in (("highest", np.maximum), ("lowest", np.minimum)):
            channels[f"{name} level"] = how.reduceat(self.level[rows], firsts)
        channels["highest margin"] = np.maximum.reduceat(curves["margin"][rows], firsts)
        nearest = np.rint(np.interp(part.borders, edges, np.arange(len(edges)))).astype(int)
        at_edges = np.zeros((len(edges), len(self._breaks)))
        breaks = np.column_stack([values[rows.start : rows.stop + 1] for values in self._breaks.values()])
        # A break well within a cell is no sign that a moment ends at the cell's edge.
        on_edge = abs(edges[nearest] - part.borders) < max(np.diff(edges).min() / 2, 0.01) + 1e-6
        np.maximum.at(at_edges, nearest[on_edge], breaks[on_edge])
        for name, values in zip(self._breaks, at_edges.T, strict=True):
            channels[f"{name} before"], channels[f"{name} after"] = values[:-1], values[1:]
        cells = np.arange(len(edges) - 1)
        channels |= {"first": cells == 0, "last": cells == cells[-1], "seconds": np.log(np.diff(edges)) / 2}
        return channels | {name: np.full(len(cells), value) for name, value in self._overall.items()}

    def _score(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The query's score, and its fit: that less half of what similar sentences score."""
        scale = self.footage.bank.unit
        scores = self.query.cosines(embeddings) / scale
        return scores, scores - (1.0 if self.query.is_picture else embeddings @ self._nearest / scale / 2)

    @cached_property
    def _curves(self) -> Channels:
        footage, fit, level = self.footage, self.fit, self.level
        focus = np.exp((fit - fit.max()) / (0.35 * fit.std() + 0.02)).astype(np.float32)
        shot_starts = np.flatnonzero(np.diff(footage.shots, prepend=-1))
        shot_seconds = np.add.reduceat(footage.seconds, shot_starts)
        general, swing = self._in_general
        steady = relative(within_shots(fit, footage.shots))
        runs = {f"run {least}": steady >= least for least in RUN_LEVELS}
        return {
            # These come first, as the network's `suggestions`.
            **{f"best {name}": run_around(is_above, int(steady.argmax())) for name, is_above in runs.items()},
            **runs,
            "score": self.scores / 4 - 1,
            "margin": (self.scores - (2.0 if self.query.is_picture else self.levels[:, 1])) / 3,
            "fit": fit / 3 - 1,
            "rarity": (self.scores - general) / swing / 3 - 1,
            "below best": np.maximum(fit - fit.max(), -6) / 2 + 1,
            "near best": np.exp(2 * (fit - fit.max())),
            "level": 2 * level - 1,
            "first level": 2 * relative(self.first_fit) - 1,
            "plain level": 2 * relative(self.scores) - 1,
            "steady level": 2 * steady - 1,
            "smooth level": 2 * relative(smooth(fit, 7)) - 1,
            "deviation": ((fit - fit.mean()) / (fit.std() + 0.03)).clip(-4, 4) / 2,
            "shot level": (np.add.reduceat(level * footage.seconds, shot_starts) / shot_seconds)[
                footage.shots
            ],
            "shot peak": np.maximum.reduceat(level, shot_starts)[footage.shots],
            "shot seconds": np.log(shot_seconds.clip(0.2, 40))[footage.shots] / 2,
            "echo": 4 * (self.pictures.embeddings @ unit(focus @ self.pictures.embeddings) - 0.8),
            "own echo": 2 * footage.own @ unit(focus @ footage.own),
            "novelty": np.log(footage.novelty.clip(0) + 0.005) / 2 + 1.5,
            "relative novelty": relative(footage.novelty),
            "whole": self.is_whole,
        }

    @cached_property
    def _breaks(self) -> Channels:
        """(N + 1,) each: signs, none below 0, that one thing gives way to another at each border."""
        changes = self.footage.changes
        breaks = {"cut": np.r_[self.pictures.cuts, False], "change": 4 * changes[:, 0, 0]}
        breaks["relative change"] = np.log1p(changes[:, 0, 0] / (np.median(changes[:, 0, 0]) + 0.01)) / 2
        for column, reach in list(enumerate(REACHES))[1:]:
            breaks[f"mean change {reach}"], breaks[f"least change {reach}"] = 4 * changes[:, column].T
        return breaks

    @cached_property
    def _in_general(self) -> tuple[float, float]:
        """The query's score for the average picture, and how much it varies among pictures."""
        bank, embedding = self.footage.bank, self.query.embedding
        if self.query.is_picture:
            return 2.0, 1.0
        return float(bank.average @ embedding / bank.unit), float(
            np.linalg.norm(bank.spread @ embedding) / bank.unit
        )

    @cached_property
    def _overall(self) -> dict[str, float]:
        footage, fit, best = self.footage, self.fit, self.fit.argmax()
        usualness = 0.0 if self.query.is_picture else 5 * (self._nearest @ self.query.embedding - 0.8)
        return {
            **{f"best {name}": self._curves[name][best] for name in ("score", "margin", "rarity")},
            "contrast": np.log(fit.max() - np.median(fit) + 0.1),
            "variety": np.log(1.005 - np.linalg.norm(footage.mean)) / 2 + 1,
            "pictures": np.log(len(fit) / 100) / 2,
            "shot rate": np.log((footage.shots[-1] + 1) / footage.duration * 5) / 2,
            "rough": not self.pictures.is_whole,
            "by picture": self.query.is_picture,
            "query length": np.log(len(self.query.tokens)) - 2,
            "query swing": self._in_general[1] - 1,
            "query usualness": usualness,
        }


def relative(values: np.ndarray) -> np.ndarray:
    """1 for the highest, and 0 for the lowest few."""
    low = np.partition(values, len(values) // 7)[len(values) // 7]
    return ((values - low + 1e-3) / (values.max() - low + 1e-3)).clip(-0.5)


def run_around(is_above: np.ndarray, index: int) -> np.ndarray:
    numbers = np.cumsum(~is_above)
    return is_above & (numbers == numbers[index])


def within_shots(values: np.ndarray, shots: np.ndarray) -> np.ndarray:
    """The mean of each value and its two neighbours, which never reaches across a cut."""
    steps = np.diff(values) * (np.diff(shots) == 0)
    return values + (np.r_[steps, 0] - np.r_[0, steps]) / 3


def smooth(values: np.ndarray, width: int) -> np.ndarray:
    return np.convolve(np.pad(values, width // 2, "edge"), np.ones(width) / width, "valid")
