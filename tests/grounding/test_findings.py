"""The one decoder from candidates to an answer."""

import numpy as np
import pytest

from grounding.findings import Candidate, Findings, as_lane, heat_edges


def findings(presence, *supports):
    """A candidate of 2 s every 10 s."""
    candidates = [
        Candidate(10.0 * place, 10.0 * place + 2, support, support, np.zeros(0))
        for place, support in enumerate(supports)
    ]
    return Findings(100.0, candidates, presence, "test")


def starts(moments):
    return [moment.start for moment in moments]


def test_matches_come_before_guesses_and_are_not_cut_short_by_top():
    found = findings(0.9, 0.9, 0.1, 0.8, 0.85)
    assert starts(found.answer("q", 5).moments) == [0, 20, 30, 10]
    answer = found.answer("q", 2)
    assert (starts(answer.matches), starts(answer.moments), answer.found) == ([0, 20, 30], [0, 20], True)


def test_what_is_not_present_has_guesses_but_no_match_and_no_heat():
    answer = findings(0.2, 0.3, 0.3).answer("q", 5)
    assert (answer.found, answer.matches, starts(answer.moments)) == (False, [], [0, 10])
    assert max(answer.heatmap.scores) == 0


@pytest.mark.parametrize("start", [0.0, 1234.5, 35_999.7])
def test_a_lane_of_ten_hours_keeps_a_third_of_a_second(start):
    edges = np.unique([0, start, start + 0.3, 36_000])
    lane = as_lane((edges[:-1] == start).astype(float), edges)
    assert np.flatnonzero(lane).tolist() == [np.searchsorted(heat_edges(36_000), start + 0.1) - 1]
