import numpy as np
import pytest

from extractors.vectors import unit
from grounding.search.seen.evidence import EncodedQuery, SeenEvidence, mirror
from grounding.search.seen.footage import Footage


def seen_in(embeddings, rng):
    bank, query = 0.1 * unit(rng.normal(size=(5, 16))), 0.1 * unit(rng.normal(size=16))
    footage = Footage(np.arange(len(embeddings)), embeddings, len(embeddings), bank)
    return SeenEvidence(footage, EncodedQuery(query, np.zeros((1, 1)), np.zeros(1)))


@pytest.mark.parametrize("seconds", [1, 2, 13, 96])
def test_mirrored_evidence_is_that_of_the_video_played_backwards(seconds):
    embeddings = unit(np.random.default_rng(seconds).normal(size=(seconds, 16)))
    forwards, backwards = (
        seen_in(order, np.random.default_rng(0)) for order in (embeddings, embeddings[::-1])
    )
    edges = np.arange(seconds + 1.0)
    assert mirror(forwards.evidence(edges)) == pytest.approx(backwards.evidence(edges), abs=1e-4)


@pytest.mark.parametrize("cut", [7, 61, 122])
def test_the_grid_has_an_edge_on_a_cut(cut):
    embeddings = np.repeat(np.eye(2, 16), [cut, 140 - cut], axis=0)
    edges = seen_in(embeddings, np.random.default_rng(0)).footage.grid(0, 140, 48)
    assert cut in edges
    assert (edges[0], edges[-1]) == (0, 140)
    assert np.diff(edges).min() > 0
