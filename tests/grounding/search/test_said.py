import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.findings import Candidate, Findings
from grounding.search.said.evidence import SaidEvidence
from grounding.search.said.grounder import merge
from grounding.search.said.network import pair_boundaries
from grounding.search.said.transcript import Transcript
from grounding.search.said.words import WordIndex, split_words


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("dont go to the cafe", "Don’t go to the CAFÉ!"),
        ("strasse 12", "Straße １２"),
        ("еще раз", "Ещё раз."),
        ("مرحبا", "مَرْحَبًا"),
        ("東京 へ", "東京へ"),
    ],
)
def test_words_match_however_they_are_typed(typed, written):
    assert split_words(typed) == split_words(written) != []


def test_vowel_signs_that_make_the_word_are_kept():
    assert split_words("काम कम") == ["काम", "कम"]


def test_other_forms_of_a_word_count_but_other_numbers_do_not():
    match = WordIndex(["a refund", "was refunded", "a reform", "in 1995", "in 1996"]).match("refund 1995")
    assert match.counts[0, 0] > match.counts[0, 1] > match.counts[0, 2] == 0
    assert match.counts[1].tolist() == [0, 0, 0, 1, 0]


def test_a_phrase_is_followed_from_one_cue_into_the_next():
    match = WordIndex(["fox quick the", "I saw the quick", "brown fox", "and left"]).match(
        "the quick brown fox"
    )
    assert match.phrase.tolist() == [0.25, 1, 1, 0]
    assert match.quoted.tolist() == [0, 0.5, 1, 0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 100), st.floats(0, 30), st.text(max_size=20)), min_size=1, max_size=12),
    st.text(max_size=20),
    st.floats(0, 150),
    st.integers(1, 40),
)
def test_any_cues_give_bounded_evidence_on_any_grid(rows, query, start, steps):
    cues = [Cue(first, first + length, text) for first, length, text in sorted(rows)]
    vectors = unit(np.random.default_rng(0).normal(size=(len(cues) + 1, 384))).astype(np.float32)
    said = SaidEvidence(Transcript(cues, vectors[1:], np.ones((3, 1, 384))), query, vectors[0])
    edges = np.linspace(start, start + 20, steps + 1)
    evidence, lane = said.evidence(edges), said.lane(edges)
    assert len(evidence) == len(lane) == steps
    assert abs(evidence).max() < 5
    assert 0 <= lane.min() <= lane.max() <= 1


def test_the_start_of_one_place_is_not_paired_with_the_end_of_another():
    start, end = torch.zeros(2, 1, 20)
    start[0, [2, 12]] = end[0, [5, 15]] = 0.5
    spans = pair_boundaries(start, end)[0]
    assert min(spans[2, 5], spans[12, 15]) > 0.45
    assert spans[2, 15] < 0.05


def findings(model, presence, *moments, **more):
    """Each moment is its start, its end and its confidence, which is also its support."""
    candidates = [Candidate(start, end, sure, sure, np.array([0, 50])) for start, end, sure in moments]
    return Findings(50, candidates, presence, model, **more)


def test_a_moment_that_both_readings_give_comes_once_and_first():
    watched = findings("GMU", 0.9, (0, 10, 0.5), (44, 50, 0.2))
    heard = findings("PEARL", 0.9, (30, 40, 0.6), (1, 9, 0.4))
    answer = merge(watched, heard, 0.5).answer("", 5)
    assert [(one.start, one.end, one.confidence) for one in answer.moments] == [
        (0, 10, 0.45),
        (30, 40, 0.3),
        (44, 50, 0.1),
    ]
    assert (len(answer.matches), answer.model) == (2, "GMU + PEARL")


@pytest.mark.parametrize(("about_picture", "match"), [(0.8, (0, 10)), (0.2, (30, 40))])
def test_where_the_readings_disagree_the_less_likely_gives_a_guess(about_picture, match):
    watched, heard = findings("GMU", 0.9, (0, 10, 0.9)), findings("PEARL", 0.9, (30, 40, 0.9))
    merged = merge(watched, heard, about_picture)
    assert ([one.span for one in merged.matches], len(merged.candidates)) == ([match], 2)


def test_words_that_are_not_found_leave_the_pictures_matches_as_they_are():
    watched = findings("GMU", 0.6, (0, 10, 0.4), (20, 25, 0.7))
    assert merge(watched, findings("PEARL", 0.4, (5, 40, 0.3)), 0.15) == watched


@pytest.mark.parametrize("check", ["pending", "done"])
@pytest.mark.parametrize(("seen", "said"), [(0.9, 0.9), (0.9, 0.1), (0.1, 0.9), (0.1, 0.1)])
def test_the_pictures_second_look_and_lane_outlast_the_merging(check, seen, said):
    watched = findings("GMU", seen, (0, 10, 0.5), check=check, lanes={"seen": np.ones(240)})
    merged = merge(watched, findings("PEARL", said, (30, 40, 0.5)), 0.3)
    assert (merged.check, list(merged.lanes)) == (check, ["seen"])
    assert bool(merged.matches) == (max(seen, said) > 0.5)
