import numpy as np
import pytest

from grounding.findings import FOUND
from grounding.library.ranking import among


def test_one_video_keeps_its_presence():
    for presence in (0.0, 0.3, 0.5, 0.99, 1.0):
        assert among(np.array([presence]), 1) == pytest.approx([presence])


@pytest.mark.parametrize("videos", [10, 100, 3000])
def test_more_videos_without_the_thing_do_not_make_it_found(videos):
    """Each video is found on its own one time in ten."""
    logits = np.random.default_rng(0).normal(-2.56, 2, (200, videos))
    presences = 1 / (1 + np.exp(-logits))
    assert np.mean(presences.max(axis=1) >= FOUND) > 0.6
    assert np.mean([among(row, videos).max() >= FOUND for row in presences]) < 0.15


def test_videos_that_hold_the_thing_bear_each_other_out():
    assert among(np.array([0.9, 0.01]), 100).max() < FOUND
    assert (among(np.r_[[0.9] * 20, 0.6, 0.01], 100) >= FOUND).tolist() == [True] * 20 + [False] * 2
