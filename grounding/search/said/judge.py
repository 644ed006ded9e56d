"""Three logistic regressions around PEARL, fitted to training videos: whether a query is about the picture
alone, whether it is spoken of at all, and how far to trust a span."""

from collections.abc import Sequence

import numpy as np

from grounding.search.logistic import probability
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence
from grounding.search.said.windows import Candidate
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.presence import match_features


def mention_features(said: SaidEvidence) -> np.ndarray:
    """The longer the talk, the better the best match that chance gives."""
    return np.array(
        [
            1,
            *said.meaning[:, :3].max(axis=0),
            *said.wording[:, :3].max(axis=0),
            (said.meaning[:, 0] * said.wording[:, 0]).max(),
            said.verbatim.max(),
            np.log(said.transcript.weights.sum() + 10),
        ]
    )


def picture_features(said: SaidEvidence, seen: SeenEvidence) -> np.ndarray:
    """A screencast looks like its subject throughout, so a picture's match also has to stand out."""
    return np.r_[mention_features(said), match_features(seen)[1:], seen.fit.max() - seen.usual_fit]


def candidate_features(evidence: Evidence, candidates: Sequence[Candidate]) -> np.ndarray:
    """(candidates, features)"""
    assert evidence.said
    strength = evidence.said.strength()
    shares = np.clip([(candidate.share, candidate.overall_share) for candidate in candidates], 1e-3, 0.99)
    return np.column_stack(
        [
            np.broadcast_to([1, strength.max()], shares.shape),
            np.log(shares / (1 - shares)),
            _peaks(evidence.said, strength, candidates),
            _outshone(evidence, candidates),
            np.log([candidate.end - candidate.start for candidate in candidates]),
        ]
    )


def rate(weights: np.ndarray, evidence: Evidence, candidates: Sequence[Candidate]) -> np.ndarray:
    """Each candidate's confidence. PEARL's order, by expected IoU, stands unless the pictures overrule it."""
    chances = probability(weights, candidate_features(evidence, candidates))
    return chances if _outshone(evidence, candidates)[0] else np.minimum.accumulate(chances)


def _outshone(evidence: Evidence, candidates: Sequence[Candidate]) -> np.ndarray:
    """How much better the picture fits where the same words come again. A long first pass cannot see that."""
    said, seen = evidence.said, evidence.seen
    if not (said and seen):
        return np.zeros(len(candidates))
    verbatim = _peaks(said, said.verbatim, candidates)
    shown = np.array(
        [seen.fit[seen.footage.rows(candidate.start, candidate.end)].max() for candidate in candidates]
    )
    repeats = (verbatim == verbatim[:, None]) & (verbatim > 0.3)
    return (repeats * (shown - shown[:, None])).max(axis=1).clip(0, 6)


def _peaks(said: SaidEvidence, curve: np.ndarray, candidates: Sequence[Candidate]) -> np.ndarray:
    return np.array(
        [curve[said.cues_within(candidate.start, candidate.end)].max(initial=0) for candidate in candidates]
    )
