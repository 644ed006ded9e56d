import json

import pytest

from extractors.errors import InputError
from grounding.evaluation.labels import Label, read_labels
from tests.toy_data import write_lines

SHEET = [("trip.mp4", "a café, at night", 12.5, 75.0), ("trip.mp4", "a dog jumps", 1234.0, 3725.25)]


def read(tmp_path, content, name="labels.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(tmp_path / name)


def test_qvhighlights(tmp_path):
    row = {
        "qid": 7,
        "query": "a dog",
        "vid": "x_0_150",
        "duration": 150,
        "relevant_windows": [[2, 8], [20, 30]],
    }
    assert read(tmp_path, json.dumps(row))[0] == [Label(7, "a dog", "x_0_150", 150, ((2, 8), (20, 30)))]


def test_tvr(tmp_path):
    row = {
        "vid_name": "s01",
        "duration": 61.5,
        "ts": [1.5, 9],
        "desc": "Ann sits.",
        "type": "vt",
        "desc_id": 90,
    }
    assert read(tmp_path, json.dumps(row))[0] == [Label(90, "Ann sits.", "s01", 61.5, ((1.5, 9),), "vt")]


def test_activitynet_with_an_end_past_the_duration(tmp_path):
    video = {"duration": 50, "timestamps": [[0, 4], [30, 50.5]], "sentences": ["A man runs.", " He stops."]}
    labels, report = read(tmp_path, json.dumps({"v_a": video}, indent=2))
    assert labels[1] == Label(1, "He stops.", "v_a", 50, ((30, 50),))
    assert report.lines() == ["labels.txt: repaired 1 row with an end past the video's (v_a sentence 2)."]


def test_tacos_counts_frames(tmp_path):
    video = {"timestamps": [[50, 125]], "sentences": ["She cuts"], "fps": 25, "num_frames": 500}
    assert read(tmp_path, json.dumps({"s1.avi": video}))[0] == [Label(0, "She cuts", "s1.avi", 20, ((2, 5),))]


def test_charades_takes_durations_from_the_table_beside_it(tmp_path):
    text = "AB1 9.5 2.0##person sits.\r\nAB1 20.0 31.5##person eats, then leaves.\r\nAB1 40 45##too late\r\n"
    assert read(tmp_path, text)[0][1] == Label(1, "person eats, then leaves.", "AB1", None, ((20, 31.5),))
    (tmp_path / "Charades_v1_test.csv").write_text('id,script,length\nAB1,"Sits, eats.",30.5\n')
    labels, report = read(tmp_path, text)
    assert [label.windows for label in labels] == [((2, 9.5),), ((20, 30.5),)]
    assert report.repaired == {"the end before the start": ["line 1"], "an end past the video's": ["line 2"]}
    assert report.dropped == {"a span after the video's end": ["line 3"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'video,query,start,end\ntrip.mp4,"a café, at night",12.5,75\ntrip.mp4,a dog jumps,1234,3725.25\n',
        'trip.mp4,"a café, at night",12.5,75\rtrip.mp4,a dog jumps,"1,234","3,725.25"',
        "sep=;\r\nVideo;Query;Start;End\r\ntrip.mp4;a café, at night;12,5;75\r\n"
        "trip.mp4;a dog jumps;1.234;3725,25",
        "My labels\t\n\nEnd (s)\tstart_time\tFile name\tDescription\tNotes\n\t\t\t\n"
        "1:15\t0:12.5\ttrip.mp4\ta café, at night\tnice\n1:02:05,250\t0:20:34\t trip.mp4 \ta dog jumps\n",
        'video, query, start, end,\ntrip.mp4, "a café,\nat night", 12.5 s, 12:01:15 AM,\n'
        "trip.mp4, a dog jumps, 12:20:34 AM, 1:02:05.25 AM,\n",
    ],
    ids=["plain", "bare", "european", "titled", "clock"],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    labels, report = read(tmp_path, text.encode(encoding), "labels.csv")
    assert [(label.vid, label.query, *label.windows[0]) for label in labels] == SHEET
    assert not report.lines()


def test_unusable_rows_are_dropped_and_counted(tmp_path):
    rows = ["a,fine,1,2", "a,,1,2", ",lost,1,2", "a,empty,3,3", "a,words,soon,4", "a,half,1,", "a,nan,nan,4"]
    labels, report = read(tmp_path, "\n".join(["video,query,start,end", *rows]))
    assert [label.query for label in labels] == ["fine"]
    assert report.dropped == {
        "no query": ["line 3"],
        "no video": ["line 4"],
        "an empty span": ["line 5"],
        "a time that is neither seconds nor h:mm:ss": ["line 6", "line 7", "line 8"],
    }


def test_an_absent_query_is_kept_without_windows(tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [{"qid": "a", "query": "snow", "vid": "v", "relevant_windows": []}]
    )
    assert read_labels(path)[0] == [Label("a", "snow", "v", None, ())]


def test_a_row_that_gives_no_windows_is_not_absent(tmp_path):
    rows = [{"query": "snow", "vid": "v"}, {"desc": "rain", "vid_name": "v"}]
    assert [label.labelled for label in read_labels(write_lines(tmp_path / "a.jsonl", rows))[0]] == [
        False
    ] * 2


@pytest.mark.parametrize("header", ["video,query,start,end\n", ""])
def test_empty_times_in_a_sheet_say_absent(tmp_path, header):
    labels, report = read(tmp_path, f"{header}a,snow,,\na,rain,1,2\n")
    assert labels == [Label(0, "snow", "a", None, ()), Label(1, "rain", "a", None, ((1, 2),))]
    assert not report.lines()


def test_rows_of_a_sheet_that_share_a_qid_are_one_label(tmp_path):
    rows = [
        "qid,video,query,start,end,type",
        "x,a,rain,1,2,",
        "y,a,sun,3,4,",
        "x,a,rain,5,6,every",
        "x,a,rain,1,2,",
    ]
    labels, report = read(tmp_path, "\n".join(rows))
    assert labels == [
        Label("x", "rain", "a", None, ((1, 2), (5, 6)), "every"),
        Label("y", "sun", "a", None, ((3, 4),)),
    ]
    assert report.dropped == {"a copy earlier in the file": ["line 5"]}


def test_without_a_qid_each_row_is_a_label_and_repeats_are_named(tmp_path):
    labels, report = read(tmp_path, "a,rain,1,2\na,rain,5,6\nb,rain,1,2")
    assert [(label.qid, label.windows) for label in labels] == [
        (0, ((1, 2),)),
        (1, ((5, 6),)),
        (2, ((1, 2),)),
    ]
    assert report.lines() == [
        "labels.txt: kept apart 1 row with an earlier row's video and query, but not its qid (line 2)."
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no labels"),
        (bytes(range(256)), "holds no labels"),
        ("video,query,start,end\n", "holds no labels"),
        ("video,query,start,end\na,b,x,y", "No label is usable"),
        ("video;query;start;end\na;b;1.234;2.345", "Line 2 .* 1.234"),
        ("video,query,start,end\na,one, two,3,4", "Line 2 .* more cells"),
        ("video,query,start (ms),end (ms)\na,b,1000,2000", "in ms"),
        ('{"qid": 1, "query": "a", "vid": "v"}\n{"qid": 2, "que', "cut off .* line 2"),
        ('{"qid": 1, "query": "a", "vid": "v"}\n{"qid": 1, "query": "b", "vid": "v"}', "qid 1 twice"),
        ("qid,video,query,start,end\n1,a,rain,1,2\n1,a,sun,3,4", "qid 1 twice"),
        ("qid,video,query,start,end\n1,a,rain,1,2\n1,a,rain,,", "qid 1 twice"),
        ('{"v_a": {"duration": 3}}', "v_a lacks"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
