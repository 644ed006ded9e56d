import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.text.cue import Cue
from extractors.vectors import unit
from grounding.answer import Moment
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


def test_a_moment_that_both_readings_give_comes_once_and_first():
    heard, watched = [Moment(30, 40, 0.6), Moment(1, 9, 0.4)], [Moment(0, 10, 0.5), Moment(38, 50, 0.2)]
    assert merge([(heard, 0.5), (watched, 0.5)], 50) == [
        Moment(1, 9, 0.45),
        Moment(30, 40, 0.3),
        Moment(40, 50, 0.1),
    ]
    assert merge([(heard[1:], 0.1), (watched[:1], 0.9)], 50) == [Moment(0, 10, 0.49)]
