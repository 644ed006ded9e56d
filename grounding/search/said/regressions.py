"""The logistic regressions around PEARL's search of words, fitted to training videos.

- "phrasing": whether a query is worded as asking about speech, and as describing a scene.
- "mention": whether it is spoken of at all.
- "picture": whether it is about the picture alone.
- "confidence": how far to trust a span.
"""

from collections.abc import Sequence

import numpy as np

from grounding.search.logistic import probability
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.network import Evidence
from grounding.search.said.windows import Proposal
from grounding.search.seen.evidence import SeenEvidence


def phrasing_features(embeddings: np.ndarray) -> np.ndarray:
    """Scaled, so that the regression's penalty on its weights is a mild one."""
    return np.insert(5 * embeddings, 0, 1, axis=-1)


def read_phrasing(weights: np.ndarray, said: SaidEvidence) -> np.ndarray:
    """(2,) the probabilities that the query asks about speech, and that it describes a scene."""
    return probability(weights, phrasing_features(said.embedding))


def mention_features(said: SaidEvidence, phrasing: np.ndarray) -> np.ndarray:
    """The longer the talk, the better the best match that chance gives."""
    return np.array(
        [
            1,
            *said.meaning[:, :3].max(axis=0),
            *said.wording[:, :3].max(axis=0),
            (said.meaning[:, 0] * said.wording[:, 0]).max(),
            said.verbatim.max(),
            4 * (said.verbatim * said.wording[:, 0]).max(),
            4 * (len(said.quoted_cues) > 0),
            *said.fit[:, 1:3].max(axis=0),
            np.log(said.transcript.weights.sum() + 10),
            *phrasing,
        ]
    )


def picture_features(said: SaidEvidence, seen: SeenEvidence, phrasing: np.ndarray) -> np.ndarray:
    """A screencast looks like its subject throughout, so a picture's match also has to stand out."""
    best = seen.fit.argmax()
    margin, contrast = seen.scores[best] - seen.levels[best, 1], seen.fit[best] - np.median(seen.fit)
    return np.r_[mention_features(said, phrasing), seen.fit[best], margin, contrast, np.log(len(seen.fit))]


def proposal_features(evidence: Evidence, proposals: Sequence[Proposal]) -> np.ndarray:
    """(proposals, features)"""
    assert evidence.said
    strength = evidence.said.strength()
    shares = np.clip([(proposal.share, proposal.overall_share) for proposal in proposals], 1e-3, 0.99)
    return np.column_stack(
        [
            np.broadcast_to([1, strength.max()], shares.shape),
            np.log(shares / (1 - shares)),
            _peaks(evidence.said, strength, proposals),
            _outshone(evidence, proposals),
            np.log([proposal.end - proposal.start for proposal in proposals]),
        ]
    )


def rate(weights: np.ndarray, evidence: Evidence, proposals: Sequence[Proposal]) -> np.ndarray:
    """Each proposal's confidence. PEARL's order, by expected IoU, stands unless the pictures overrule it."""
    chances = probability(weights, proposal_features(evidence, proposals))
    return chances if _outshone(evidence, proposals)[0] else np.minimum.accumulate(chances)


def _outshone(evidence: Evidence, proposals: Sequence[Proposal]) -> np.ndarray:
    """How much better the picture fits where the same words come again. A long first pass cannot see that."""
    said, seen = evidence.said, evidence.seen
    if not (said and seen):
        return np.zeros(len(proposals))
    verbatim = _peaks(said, said.verbatim, proposals)
    shown = np.array(
        [seen.fit[seen.pictures.rows(proposal.start, proposal.end)].max() for proposal in proposals]
    )
    repeats = (verbatim == verbatim[:, None]) & (verbatim > 0.3)
    return (repeats * (shown - shown[:, None])).max(axis=1).clip(0, 3)


def _peaks(said: SaidEvidence, curve: np.ndarray, proposals: Sequence[Proposal]) -> np.ndarray:
    return np.array(
        [curve[said.cues_within(proposal.start, proposal.end)].max(initial=0) for proposal in proposals]
    )
