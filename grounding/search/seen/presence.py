"""Whether the thing is in the pictures at all: a logistic regression on its best match and on the query.

Some queries match every picture well, or some picture by chance, so each is held to its own standard.
"""

from collections.abc import Mapping

import numpy as np

from grounding.search.logistic import probability
from grounding.search.seen.evidence import TYPICAL_BANK_SCORE, EncodedQuery, SeenEvidence
from grounding.search.seen.footage import SCALE, uncutness

LASTING_SECONDS = 6
NEAREST_SENTENCES = 10
PEAK_FEATURES, UNCUT_FEATURE = slice(1, 3), 3
"""Places in `match_features`."""


class Presence:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """`average` (width,) and `spread` (directions, width) describe pictures in general."""
        self.arrays = arrays
        self._bank, self._spread = (arrays[name].astype(np.float32) for name in ("bank", "spread"))

    def __call__(self, seen: SeenEvidence) -> float:
        """Above a half where the thing is taken to be in the video."""
        return float(probability(self.arrays["presence"], self.features(seen, standing_out(seen))))

    def features(self, seen: SeenEvidence, bonus: float = 0.0) -> np.ndarray:
        wanted, match = seen.wanted, match_features(seen)
        match[PEAK_FEATURES] += bonus
        bank_score = TYPICAL_BANK_SCORE if wanted.is_picture else seen.footage.bank_score[seen.fit.argmax()]
        wording = self.arrays["usual_wording"] if wanted.is_picture else self.wording_features(wanted)
        return np.r_[match, bank_score, wanted.logits(self.arrays["average"]), wording]

    def wording_features(self, wanted: EncodedQuery) -> np.ndarray:
        """How much a sentence's match varies among pictures, and how ordinary a sentence it is."""
        likeness = 10 * np.sort(self._bank @ wanted.embedding)
        swing = SCALE * np.linalg.norm(self._spread @ wanted.embedding)
        return np.array([swing, likeness.mean(), likeness[-NEAREST_SENTENCES:].mean()])


def match_features(seen: SeenEvidence) -> np.ndarray:
    footage, fit = seen.footage, seen.fit
    seconds = max(int(footage.duration), 1)
    each_second = footage.average(fit, slice(0, len(fit)), np.linspace(0, footage.duration, seconds + 1))
    width = min(LASTING_SECONDS, seconds)
    lasting = np.convolve(each_second, np.ones(width) / width, "valid").max()
    length = np.log(max(footage.duration, 120) / 120)
    return np.array([1, fit.max(), lasting, uncutness(footage.embeddings), length])


def standing_out(seen: SeenEvidence) -> float:
    """In one shot the room alone gives most of a match, so what rises above the room counts twice."""
    return uncutness(seen.footage.embeddings) * float(seen.fit.max() - seen.usual_fit)
