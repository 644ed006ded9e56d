"""From files to answers through the commands, as a researcher would go."""

import json
import shutil
from itertools import permutations

import h5py
import numpy as np
import pytest

from app.cli import main
from extractors.errors import InputError
from extractors.features.feature_files import FeatureFile, FeatureStore
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt
from grounding.evaluation.corpus import Corpus
from grounding.finder import Finder
from grounding.paper.features import Features
from grounding.paper.inputs import InputSettings, make_steps
from grounding.spans import iou
from tests.toy_data import WIDTH, WORDS, planted_features, tiny_overrides, write_data_set, write_lines
from tests.videos import QUERIES, write_video

SCENES = ("chelsea", "coffee", "rocket")
LINES = {"the refund": "You get your money back.", "the weather": "It will rain.", "dinner": "Soup is ready!"}


def scrubless(capsys, *words):
    code = main([str(word) for word in words])
    printed = capsys.readouterr()
    assert code == 0, printed.err
    return printed.out


def few_labels(model):
    return [*tiny_overrides(model, 25), "training.batch_size=4", "training.keep=last"]


def best_window(printed):
    best = json.loads(printed)["moments"][0]
    return best["start"], best["end"]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """The three scenes in every order, with a spreadsheet of labels; and a video that training never sees."""
    folder = tmp_path_factory.mktemp("footage")
    (folder / "videos").mkdir()
    rows = ["video,query,start,end"]
    for number, order in enumerate(permutations(SCENES)):
        write_video(folder / "videos" / f"{number}.mp4", [(name, 1.5) for name in order], fps=4)
        rows += [
            f"{number}.mp4,{QUERIES[name]},{1.5 * place},{1.5 * place + 1.5}"
            for place, name in enumerate(order)
        ]
    (folder / "labels.csv").write_text("\n".join(rows))
    write_video(folder / "new.mp4", [("rocket", 3), ("chelsea", 1.5), ("coffee", 1.5)], fps=4)
    return folder


@pytest.mark.parametrize("model", ["gmu", "pearl"])
def test_raw_videos_to_a_planted_moment(footage, model, tmp_path, capsys):
    features = footage / "features"
    scrubless(capsys, "extract", footage / "videos", "-o", features, "--visual", "resnet50", "--text", "bert")
    data = [f"data.labels={footage / 'labels.csv'}", f"data.features={features}"]
    scrubless(capsys, "train", f"{model}-small", *data, *few_labels(model), "--out", tmp_path)
    found = scrubless(capsys, "find", footage / "new.mp4", "a cat", "--model", tmp_path, "--json")
    assert iou(best_window(found), (3, 4.5)) >= 0.7

    finder = Finder(tmp_path)
    with (
        finder.open(footage / "videos" / "0.mp4") as raw,
        finder.open(features=features / "0.mp4.npz") as stored,
    ):
        assert raw.find("a rocket") == stored.find("a rocket")
    with pytest.raises(InputError, match="published ones, but the model needs"):
        finder.open(features=np.ones((4, 2048)), duration=6).find("a cat")


@pytest.mark.parametrize("model", ["gmu", "pearl"])
def test_tvr_style_videos_and_subtitles_to_a_planted_line(footage, model, tmp_path, capsys):
    """Every video has the same picture, so only the words can tell."""
    (tmp_path / "videos").mkdir()
    labels, subtitles = [], []
    for number, order in enumerate(permutations(LINES)):
        shutil.copy(footage / "videos" / "0.mp4", tmp_path / "videos" / f"clip_{number}.mp4")
        times = {topic: [1.5 * place, 1.5 * place + 1.5] for place, topic in enumerate(order)}
        cues = [{"text": LINES[topic], "start": start, "end": end} for topic, (start, end) in times.items()]
        subtitles.append({"vid_name": f"clip_{number}", "sub": cues})
        for topic, window in times.items():
            about = {"vid_name": f"clip_{number}", "duration": 4.5, "type": "t", "desc_id": len(labels)}
            labels.append(about | {"desc": f"Ann talks about {topic}.", "ts": window})
    labels, subtitles = (
        write_lines(tmp_path / "l.jsonl", labels),
        write_lines(tmp_path / "s.jsonl", subtitles),
    )
    scrubless(capsys, "extract", tmp_path / "videos", "-o", tmp_path / "features", "--subtitles", subtitles)
    data = [f"data.labels={labels}", f"data.features={tmp_path / 'features'}"]
    recipe = {"gmu": "gmu-small", "pearl": "pearl-tvr"}[model]
    scrubless(capsys, "train", recipe, *data, "data.text=bert", *few_labels(model), "--out", tmp_path)

    said = [
        Cue(0, 1.5, LINES["dinner"]),
        Cue(1.5, 3, "You will get your money back."),
        Cue(3, 4.5, "It will rain."),
    ]
    (tmp_path / "new.srt").write_text(to_srt(said))
    search = ["find", footage / "videos" / "0.mp4", "Ann talks about the refund.", "--json"]
    found = scrubless(capsys, *search, "--subtitles", tmp_path / "new.srt", "--model", tmp_path)
    assert iou(best_window(found), (1.5, 3)) >= 0.7


def test_training_straight_from_videos_records_their_extractors(footage, tmp_path, capsys):
    data = [f"data.labels={footage / 'labels.csv'}", f"data.videos={footage / 'videos'}", "data.text=learned"]
    scrubless(capsys, "train", "pearl-small", *data, *tiny_overrides("pearl", 30), "--out", tmp_path)
    arguments = [footage / "labels.csv", "--videos", footage / "videos", "--model", tmp_path, "--json"]
    assert json.loads(scrubless(capsys, "evaluate", *arguments))["mIoU"] > 80


def test_extract_resumes_lists_failures_and_overwrites_no_other_features(footage, tmp_path, capsys):
    videos, out = tmp_path / "videos", tmp_path / "out"
    (videos / "deep").mkdir(parents=True)
    shutil.copy(footage / "videos" / "0.mp4", videos / "deep" / "a.MP4")
    (videos / "b.mp4").write_text("not a video")
    assert "1 extracted, 1 failed" in scrubless(capsys, "extract", videos, "-o", out)
    assert "b.mp4 is not a video" in (out / "failed.txt").read_text()
    shutil.copy(footage / "videos" / "1.mp4", videos / "b.mp4")
    assert "1 extracted, 1 up to date" in scrubless(capsys, "extract", videos, "-o", out)
    assert not (out / "failed.txt").exists()
    shutil.copy(footage / "videos" / "0.mp4", videos / "b.mp4")
    scrubless(capsys, "extract", videos, "-o", out)
    assert main(["extract", str(videos), "-o", str(out), "--step-seconds", "3"]) == 2
    store = FeatureStore(out)
    assert store.read("b").steps.shape == (3, 2048)
    assert np.array_equal(store.read("b").steps, store.read("deep/a.MP4").steps)


def test_published_features_train_and_evaluate_but_refuse_raw_video(footage, tmp_path, capsys):
    data = write_data_set(tmp_path)
    scrubless(capsys, "train", "pearl-small", *data, *tiny_overrides("pearl", 8), "--out", tmp_path)
    labels, predictions = tmp_path / "labels.jsonl", tmp_path / "p.jsonl"
    evaluate = ["evaluate", labels, "--features", tmp_path / "features", "--model", tmp_path, "--json"]
    scores = scrubless(capsys, *evaluate, "--predictions", predictions)
    assert json.loads(scores)["mIoU"] > 80
    assert scrubless(capsys, "score", predictions, labels, "--json") == scores

    assert main([*map(str, evaluate), "--predictions", str(labels)]) == 2
    assert main(["find", str(footage / "new.mp4"), "a cat", "--model", str(tmp_path)]) == 2
    assert "trained on published features" in capsys.readouterr().err
    finder = Finder(tmp_path)
    extracted = FeatureFile(
        np.ones((9, WIDTH)), None, 9, {"visual": [{"name": "i3d"}], "text": None, "step_seconds": 1}
    )
    for features, message in ((Features.join([extracted]), "i3d from"), (np.ones((9, 5)), "5 wide")):
        with pytest.raises(InputError, match=message):
            finder.open(features=features, duration=9).find("a cat")

    features, windows = planted_features(np.random.default_rng(99))
    explanation = finder.open(features=features, duration=24).explain("a dog")
    best, heatmap = explanation.answer.moments[0], explanation.answer.heatmap
    assert iou((best.start, best.end), 2 * np.array(windows["dog"])) > 0.7
    assert best.start < heatmap.times[np.argmax(heatmap.scores)] < best.end
    assert max(explanation.words, key=lambda word: word[1])[0] == "dog"


def test_tvrs_published_features_for_pictures_subtitles_and_queries(tmp_path, capsys):
    random, labels = np.random.default_rng(0), []
    files = {
        name: h5py.File(tmp_path / f"{name}.h5", "w") for name in ("resnet", "i3d", "subtitles", "queries")
    }
    for vid in map("clip_{}".format, range(40)):
        files["resnet"][vid], files["i3d"][vid] = np.ones((12, 4)), np.ones((11, 2))
        files["subtitles"][vid], windows = planted_features(random)
        for word, window in windows.items():
            files["queries"][str(len(labels))] = np.eye(6)[[5, WORDS.index(word)]]
            seconds = [1.5 * step for step in window]
            labels.append(
                {"vid_name": vid, "duration": 18, "ts": seconds, "desc": word, "desc_id": len(labels)}
            )
    for file in files.values():
        file.close()
    labels = write_lines(tmp_path / "labels.jsonl", labels)
    resnet, i3d, subtitles, queries = (tmp_path / f"{name}.h5" for name in files)
    data = [f"data.labels={labels}", f"data.features=[{resnet}, {i3d}]"]
    data += [f"data.subtitle_features={subtitles}", f"data.query_features={queries}"]
    scrubless(capsys, "train", "pearl-tvr", *data, *tiny_overrides("pearl", 12), "--out", tmp_path)
    places = [
        "--features",
        resnet,
        "--features",
        i3d,
        "--subtitle-features",
        subtitles,
        "--query-features",
        queries,
    ]
    assert (
        json.loads(scrubless(capsys, "evaluate", labels, *places, "--model", tmp_path, "--json"))["mIoU"] > 80
    )


def test_features_read_alike_in_every_published_layout(tmp_path):
    rows = np.arange(6.0).reshape(3, 2)
    np.save(tmp_path / "s1.npy", rows[:, None, None])
    np.savez(tmp_path / "abc.npz", features=rows, other=np.zeros(1))
    with h5py.File(tmp_path / "all.hdf5", "w") as file:
        file["v_abc/c3d_features"], file["s1.avi"] = rows, rows
    for place in (tmp_path, tmp_path / "all.hdf5"):
        for vid in ("s1.avi", "v_abc"):
            assert np.array_equal(FeatureStore(place).read(vid).steps, rows)
        with pytest.raises(InputError, match=r"no f\w+ for .*gone"):
            Corpus(features=(place,)).check(["v_abc", "gone"])


@pytest.mark.parametrize("content", [np.ones(3), np.full((2, 2), np.nan), np.array([[{}]]), np.ones((0, 4))])
def test_what_is_not_features_is_refused(tmp_path, content):
    np.save(tmp_path / "a.npy", content)
    with pytest.raises(InputError, match=r"a\.npy"):
        FeatureFile.load(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("settings", "grid", "edges"),
    [
        ({"step_seconds": 1.5}, None, [0, 1.5, 3, 4.5, 5]),
        ({}, None, [0, 1.25, 2.5, 3.75, 5]),
        ({"step_seconds": 1.5}, 5, [0, 1, 2, 3, 4, 5]),
        ({"max_steps": 2}, None, [0, 2.5, 5]),
    ],
)
def test_steps_keep_the_videos_clock(settings, grid, edges):
    steps = make_steps(Features([np.eye(4)]), 5.0, None, InputSettings(**settings), grid)
    assert steps.edges == pytest.approx(edges)
    assert steps.example(np.ones((1, 1)), np.ones(1), (edges[1], 5)).span == pytest.approx(
        (1, len(edges) - 1)
    )
    assert not make_steps(Features([np.eye(4)]), 5.0, None, InputSettings(blind=True), grid).visual.any()


def test_the_shipped_gmu_is_fine_tuned_to_a_users_own_way_of_marking(tmp_path, capsys):
    """This user wants the scene before the cat as well."""
    rows = []
    for number, lead_in in enumerate((2, 4, 6)):
        write_video(
            tmp_path / f"{number}.mp4", [("brick", lead_in), ("coffee", 5), ("chelsea", 4), ("coins", 5)]
        )
        rows += [f"{number}.mp4,{query},{lead_in},{lead_in + 9}" for query in ("a cat", "the kitten")]
    labels = tmp_path / "labels.csv"
    labels.write_text("\n".join(rows))
    scrubless(
        capsys,
        "train",
        "--from",
        "gmu",
        f"data.labels={labels}",
        f"data.videos={tmp_path}",
        "training.epochs=10",
        "--out",
        tmp_path,
    )
    unseen = write_video(tmp_path / "unseen.mp4", [("brick", 3), ("coffee", 5), ("chelsea", 4), ("coins", 6)])
    before, after = (
        iou(best_window(scrubless(capsys, "find", unseen, "a cat", "--model", model, "--json")), (3, 12))
        for model in ("gmu", tmp_path)
    )
    assert before < 0.6 < after
