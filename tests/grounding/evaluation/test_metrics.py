import json

import numpy as np
import pytest

from app.cli import main
from extractors.errors import InputError
from grounding.evaluation.labels import Label
from grounding.evaluation.metrics import bootstrap, score, top_ious
from grounding.paper.decoding import inside_probability, likeliest_spans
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
    assert np.allclose(likeliest_spans(scores, 5), [(0, 2, 0.8), (2, 3, 0.2)])
    assert inside_probability(scores) == pytest.approx([0.5, 0.7, 0.2])
