"""The check of the best candidates, with the shipped GMU's weights for it."""

import numpy as np
import pytest

from extractors.encoders.checker import Checker
from grounding.checkpoint import Checkpoint
from grounding.findings import Candidate, Findings
from grounding.search.seen import second_look
from grounding.search.seen.second_look import WEIGHTS, in_doubt, revised
from grounding.training.data.seen.checking import Look, weights_from
from scrubless import Finder, ModelError
from tests.videos import photo


def findings(presence, *confidences):
    candidates = [
        Candidate(10.0 * place, 10.0 * place + 2, confidence, 0.8, np.zeros(0))
        for place, confidence in enumerate(confidences)
    ]
    return Findings(100.0, candidates, presence, "test")


@pytest.fixture
def video(finder, planted_video):
    with finder.open(planted_video.path) as video:
        yield video


@pytest.fixture
def shown(monkeypatch):
    """The frames that were shown to a checker that says no, with nothing beyond doubt."""
    frames = []
    monkeypatch.setattr(second_look, "DOUBT", 0)
    monkeypatch.setattr(Checker, "score", lambda _, given, query: frames.extend(given) or -9.0)
    return frames


def test_the_checker_doubts_what_only_the_noun_matches(video, monkeypatch):
    def odds_gained(query):
        *_, before, after = (answer.presence for answer in video.stream(query))
        return after / (1 - after) / (before / (1 - before))

    monkeypatch.setattr(second_look, "DOUBT", 0)
    assert odds_gained("a black cat") < 1 < odds_gained("a cat looks at the camera")


def test_a_stream_gives_the_unchecked_answer_before_any_look(video, shown):
    answers = video.stream("a cat")
    unchecked = next(answer for answer in answers if answer.check == "pending")
    assert (unchecked.found, unchecked.final, shown) == (True, False, [])
    [checked] = answers
    assert (checked.found, checked.final, checked.check) == (False, True, "done")
    assert abs(shown[0] - photo("chelsea", shown[0].shape[:2]).astype(float)).mean() < 10
    assert checked == video.find("a cat")


def test_it_can_be_turned_off(planted_video, shown):
    with Finder("gmu", check=False).open(planted_video.path) as video:
        answer = video.find("a cat")
    assert (answer.found, answer.check, shown) == (True, "off", [])


def test_without_the_model_the_answer_stands_and_says_so(video, shown, monkeypatch):
    def offline(*_):
        raise ModelError("Could not download it.")

    monkeypatch.setattr(Checker, "score", offline)
    answer = video.find("a cat")
    assert (answer.found, answer.check) == (True, "unavailable")


@pytest.mark.parametrize(
    ("given", "looks"),
    [
        (findings(0.999, 0.9, 0.01), 0),
        (findings(0.001, 0.1, 0.1), 0),
        (findings(0.6, 0.5, 0.01), 1),
        (findings(0.999, 0.6, 0.5, 0.5, 0.5), 2),
    ],
)
def test_only_what_is_in_doubt_is_looked_at(given, looks):
    assert len(in_doubt(given)) == looks


def test_a_yes_puts_the_second_candidate_first_and_no_unchecked_one_passes_them():
    checked = revised(findings(0.8, 0.5, 0.45, 0.4), [-4, 1], Checkpoint.load("gmu").arrays[WEIGHTS])
    assert [one.start for one in checked.candidates] == [10, 0, 20]
    assert checked.candidates[2].confidence <= checked.candidates[1].confidence < 0.5


def test_the_fit_recovers_a_checker_that_knows_better_than_the_network():
    rng = np.random.default_rng(0)
    looks = [
        Look(
            findings(*rng.uniform(0.2, 0.8, 2)),
            [rng.normal(3 * present)],
            np.array([[0, 2]] * present).reshape(-1, 2),
        )
        for present in [1, 1, 1, 0] * 50
    ]
    weights = weights_from(looks)
    assert [bool(revised(findings(0.5, 0.5), [score], weights).matches) for score in (0.8, 1.9)] == [
        False,
        True,
    ]
