import numpy as np
import pytest

from grounding.paper.hints import LAGS, changes, clock


def test_a_cut_shows_in_the_steps_on_both_sides_of_it():
    hints = changes(np.repeat(np.eye(2), [7, 13], axis=0))
    assert hints[:, 1 + LAGS.index(1)].argmax() == 6
    assert hints[:, 1 + LAGS.index(-1)].argmax() == 7


def test_changes_do_not_depend_on_the_features_scale_or_offset():
    visual = np.random.default_rng(0).normal(size=(20, 8))
    assert changes(5 * visual + 3) == pytest.approx(changes(visual), abs=1e-2)


def test_the_clock_counts_seconds_from_the_start_whatever_the_length():
    short, long = (clock(np.arange(seconds + 1.0), seconds) for seconds in (10, 60))
    assert short[:, 0] == pytest.approx(long[:10, 0])
    assert short[0, 0] == pytest.approx(np.exp(-0.5))
