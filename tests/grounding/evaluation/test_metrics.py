import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.cli import main
from extractors.errors import InputError
from grounding.evaluation.labels import Label
from grounding.evaluation.metrics import bootstrap, score, set_iou, top_ious
from grounding.evaluation.predictions import matches_of, read_predictions
from grounding.spans import DECODERS, inside_probability
from tests.toy_data import write_lines


def label(qid, *windows, vid="v", kind=None):
    return Label(qid, "query", vid, 100, windows, kind)


def prediction(qid, *windows):
    return {
        "qid": qid,
        "pred_relevant_windows": [[*window, 1 / rank] for rank, window in enumerate(windows, 1)],
    }


def test_recall_and_mean_iou_by_hand():
    labels = [label(0, (0, 10), kind="seen"), label(1, (0, 10), kind="said"), label(2, (0, 10), kind="said")]
    predictions = [prediction("1", (50, 60), (0, 4)), prediction(0, (0, 5), (0, 10))]
    assert top_ious(predictions, labels).tolist() == [0.5, 0, 0]
    scores = score(predictions, labels)
    expected = {
        "R1@0.5": 33.33,
        "R1@0.7": 0,
        "R5@0.3": 66.67,
        "R5@0.7": 33.33,
        "mIoU": 16.67,
        "unanswered": 1,
    }
    assert {name: scores[name] for name in expected} == expected
    assert {kind: group["R5@0.3"] for kind, group in scores["by_type"].items()} == {"seen": 100, "said": 50}


def answer(qid, *matches, guesses=()):
    return {"qid": qid, "pred_relevant_windows": [*matches, *guesses], "matches": list(matches)}


def test_matches_and_absent_queries_by_hand():
    rows = [
        (label(0, (0, 10), (20, 30)), answer(0, [0, 10, 0.9], [25, 35, 0.5], guesses=[[20, 25, 0.1]])),
        (label(1, (0, 10)), answer(1, guesses=[[0, 10, 0.8]])),
        (label(2, (0, 10)), answer(2, [8, 10, 0.7])),
        (label(3, kind="absent"), answer(3, guesses=[[0, 5, 0.9]])),
        (label(4, kind="other"), answer(4, [0, 5, 0.69])),
        (label(5), answer(5)),
        (label(6, kind="absent_near"), answer(6, [0, 5, 0.95])),
    ]
    scores = score([row[1] for row in rows], [*(row[0] for row in rows), label(7, kind="absent_near")])
    expected = {
        "R1@0.5": (66.67, 3),
        "set IoU": (round(100 * (15 / 25 + 0 + 2 / 10) / 3, 2), 3),
        "found present": (66.67, 3),
        "found absent": (33.33, 3),
        "found absent_near": (100, 1),
        "sure and wrong": (66.67, 3),
    }
    assert {name: (scores[name], scores["counts"][name]) for name in expected} == expected
    assert all(
        scores["intervals"][name][0] <= scores[name] <= scores["intervals"][name][1] for name in expected
    )
    assert (scores["queries"], scores["unanswered"]) == (8, 1)
    assert (scores["by_type"]["other"]["mIoU"], scores["by_type"]["other"]["found absent"]) == (None, 100)


spans = st.tuples(st.integers(0, 30), st.integers(1, 10)).map(lambda pair: (pair[0], sum(pair)))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(spans, max_size=5), st.lists(spans, min_size=1, max_size=5))
def test_set_iou_counts_each_second_once(matches, windows):
    a, b = ({second for span in group for second in range(*span)} for group in (matches, windows))
    assert set_iou(np.reshape(matches, (-1, 2)), np.array(windows)) == pytest.approx(len(a & b) / len(a | b))


@pytest.mark.parametrize(
    ("scores", "more", "count"),
    [
        ([0.9, 0.4, 0.3], {}, 2),
        ([0.9, 0.4], {"found": False}, 0),
        ([0.9, 0.4], {"matches": []}, 0),
        ([0, 0], {}, 1),
        ([-1, -2], {}, 1),
        ([], {"found": True}, 0),
    ],
)
def test_matches_where_a_prediction_lists_none(scores, more, count):
    windows = [[10 * rank, 10 * rank + 5, value] for rank, value in enumerate(scores)]
    assert matches_of({"pred_relevant_windows": windows} | more).tolist() == windows[:count]


def test_absent_queries_leave_the_other_measures_and_their_intervals_alone():
    labels = [label(qid, (0, 10), vid=str(qid // 2)) for qid in range(12)]
    predictions = [answer(qid, [0, qid + 1, 0.5]) for qid in range(13)]
    alone, mixed = score(predictions, labels), score(predictions, [*labels, label(12, vid="another")])
    assert (mixed["mIoU"], mixed["intervals"]["mIoU"]) == (alone["mIoU"], alone["intervals"]["mIoU"])
    assert (alone["found absent"], alone["intervals"]["found absent"]) == (None, None)
    assert mixed["drawn_over"] == "videos"


def test_a_set_of_absent_queries_is_evaluated_and_scored(planted_video, tmp_path, capsys):
    labels, out = tmp_path / "labels.csv", tmp_path / "answers.jsonl"
    labels.write_text("video,query,start,end\nplanted,a cat,,\nplanted,an astronaut in an orange suit,,\n")
    videos = ["--videos", str(planted_video.path.parent)]
    assert main(["evaluate", str(labels), *videos, "--predictions", str(out), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["found absent"], scores["mIoU"]) == (50, None)
    cat, astronaut = read_predictions(out)
    assert (cat["matches"], astronaut["matches"]) == (cat["pred_relevant_windows"][:1], [])
    assert main(["score", str(out), str(labels)]) == 0
    table = capsys.readouterr().out
    assert "50.00 (0.0-100.0)" in table
    assert "mIoU" not in table


def test_a_test_split_is_not_scored_as_absent(tmp_path, capsys):
    labels = write_lines(tmp_path / "test.jsonl", [{"qid": 0, "query": "snow", "vid": "v"}])
    assert main(["score", str(write_lines(tmp_path / "p.jsonl", [answer(0)])), str(labels)]) == 2
    assert "nothing to score" in capsys.readouterr().err


def test_an_iou_of_exactly_the_threshold_is_a_hit():
    for start in np.arange(0, 5, 0.1):
        assert score([prediction(0, (start, start + 0.7))], [label(0, (start, start + 1))])["R1@0.7"] == 100


@pytest.mark.parametrize(
    ("windows", "expected"),
    [
        ([(0, 10), (20, 30)], 100),
        ([(0, 10), (0, 10), (20, 30)], 100 * (1 + 2 / 3) / 2),  # A window is found only once.
        ([(50, 60), (0, 10), (20, 30)], 100 * 2 / 3),  # Precision is interpolated.
        ([(0, 7.2)], 25),  # Half the windows, at half the thresholds.
        ([(50, 60)] * 10 + [(0, 10)], 0),
    ],
)
def test_average_precision_by_hand(windows, expected):
    assert score([prediction(0, *windows)], [label(0, (0, 10), (20, 30))])["mAP"] == pytest.approx(
        expected, abs=0.01
    )


def test_intervals_count_videos_and_not_queries():
    values = np.repeat(np.arange(100) % 2, 10).astype(float)
    assert bootstrap(values, np.repeat(np.arange(100), 10)) == pytest.approx([0.402, 0.598], abs=0.015)
    assert bootstrap(values, np.arange(1000)) == pytest.approx([0.469, 0.531], abs=0.005)


@pytest.mark.parametrize("stranger", [prediction(5, (0, 1)), prediction(0, (0, 1)) | {"vid": "other"}])
def test_predictions_for_other_labels_are_refused(stranger):
    with pytest.raises(InputError, match="belong together"):
        score([stranger], [label(0, (0, 10))])


def test_the_score_command(tmp_path, capsys):
    labels = tmp_path / "labels.csv"
    labels.write_text("video,query,start,end\na,one,0,0:10\nb,two,0,10\n")
    predictions = write_lines(tmp_path / "p.jsonl", [prediction(0, (0, 10)), prediction(1, (0, 2))])
    assert main(["score", str(predictions), str(labels), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["queries"], scores["R1@0.5"], scores["mIoU"]) == (2, 50, 60)
    assert main(["score", str(predictions), str(labels)]) == 0
    assert "60.00 (20.0-100.0)" in capsys.readouterr().out
    assert main(["score", str(write_lines(predictions, [{"qid": 0}])), str(labels)]) == 2
    assert "no prediction at line 1" in capsys.readouterr().err


def test_the_papers_decoding_takes_the_highest_scores_that_do_not_overlap():
    scores = np.array([[0.1, 0.4, 0.0], [9.0, 0.3, 0.0], [0.0, 0.0, 0.2]])
    assert np.allclose(DECODERS["likeliest"](scores, 5), [(0, 2, 0.8), (2, 3, 0.2)])
    assert inside_probability(scores) == pytest.approx([0.5, 0.7, 0.2])
