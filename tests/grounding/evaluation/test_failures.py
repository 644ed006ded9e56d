import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding.evaluation.failures import KINDS, blind_span, diagnose
from grounding.evaluation.labels import Label
from grounding.evaluation.metrics import score


def label(*windows, qid=0):
    return Label(qid, "a query", "video", 100, windows)


def prediction(*windows, qid=0, **more):
    return {"qid": qid, "pred_relevant_windows": [[*window, 0.5] for window in windows], **more}


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (prediction((40, 50)), "right"),
        (prediction((40, 60)), "right"),
        (prediction((40, 50), found=False), "right"),
        (prediction(), "missed"),
        (prediction((0, 10), (40, 50), found=False), "missed"),
        (prediction((0, 10), (40, 50)), "ranked lower"),
        (prediction(*[(0, 10)] * 5, (40, 50)), "wrong place"),
        (prediction((49, 60)), "wrong place"),
        (prediction((45, 45)), "wrong place"),
        (prediction((50, 40)), "wrong place"),
        (prediction((0, 100)), "too long"),
        (prediction((41, 70)), "too long"),
        (prediction((44, 44.5)), "too short"),
        (prediction((45, 55)), "shifted"),
        (prediction((35, 45)), "shifted"),
    ],
)
def test_each_mistake_is_named(answer, kind):
    assert diagnose([answer], [label((40, 50))])[0].kind == kind


@pytest.mark.parametrize(
    ("answer", "truth"), [((72, 90), (70, 80)), ((25, 30), (10, 20)), ((55, 60), (70, 80))]
)
def test_of_several_true_moments_the_nearest_is_judged(answer, truth):
    assert diagnose([prediction(answer)], [label((10, 20), (70, 80))])[0].truth == truth


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (prediction((0, 10)), "falsely found"),
        (prediction((0, 10), found=False), "rightly not found"),
        (prediction((0, 10), matches=[]), "rightly not found"),
        (prediction(), "rightly not found"),
        (prediction(qid=1), "missed"),
    ],
)
def test_an_absent_query_has_kinds_of_its_own(answer, kind):
    assert diagnose([answer], [label(), label(qid=1)])[0].kind == kind


spans = st.tuples(st.integers(0, 20), st.integers(1, 20)).map(lambda pair: (pair[0], sum(pair)))
cases = st.tuples(st.lists(spans, min_size=1, max_size=3), st.lists(spans, max_size=7))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(cases, min_size=1, max_size=8))
def test_the_kinds_add_up_to_the_metrics(rows):
    labels = [label(*truths, qid=qid) for qid, (truths, _) in enumerate(rows)]
    predictions = [prediction(*answers, qid=qid) for qid, (_, answers) in enumerate(rows)]
    outcomes, scores = diagnose(predictions, labels), score(predictions, labels)
    share = {kind: 100 * np.mean([outcome.kind == kind for outcome in outcomes]) for kind in KINDS}
    assert sum(share.values()) == pytest.approx(100)
    assert share["right"] == pytest.approx(scores["R1@0.5"], abs=0.01)
    assert share["right"] + share["ranked lower"] == pytest.approx(scores["R5@0.5"], abs=0.01)
    assert 100 * np.mean([outcome.iou for outcome in outcomes]) == pytest.approx(scores["mIoU"], abs=0.01)
    assert 100 * np.mean([outcome.set_iou for outcome in outcomes]) == pytest.approx(
        scores["set IoU"], abs=0.01
    )


def test_the_blind_answer_finds_a_planted_bias_whatever_the_videos_length():
    random = np.random.default_rng(0)
    durations = random.uniform(10, 500, 60)
    strays = random.uniform(0, 0.5, 60)
    labels = [
        label((stray * length, (stray + 0.05) * length), (0.7 * length, 0.9 * length))
        for stray, length in zip(strays, durations, strict=True)
    ]
    assert blind_span(labels, durations) == (0.7, 0.9)
