"""The shipped GMU's recipe and fine-tuning, on videos of photographs."""

import json

from grounding.spans import iou
from grounding.training.recipe import read_recipe
from grounding.training.train import train
from scrubless import Finder
from tests.videos import QUERIES, write_video


def best_span(model, path, query):
    with Finder(model).open(path) as video:
        moment = video.find(query).moments[0]
    return moment.start, moment.end


def test_the_recipe_trains_a_checkpoint_that_finds_a_moment(planted_video, tmp_path):
    (tmp_path / "videos").mkdir()
    rows = []
    for number, (name, caption) in enumerate(QUERIES.items()):
        write_video(tmp_path / "videos" / f"{name}.mp4", [(name, 5 + number)], fps=1)
        rows += [
            {"vid": name, "source": f"{name}{copy}", "category": "", "captions": [caption]}
            for copy in range(4)
        ]
    (tmp_path / "captions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    overrides = [f"data.clips={tmp_path}", "data.examples=480", "data.judged=40", "training.epochs=2"]
    model = train(read_recipe("gmu-open", overrides), tmp_path / "run", cpu=True)
    found = best_span(model, planted_video.path, planted_video.query)
    assert iou(found, (planted_video.start, planted_video.end)) > 0.7


def test_fine_tuning_learns_where_a_user_draws_the_line(tmp_path):
    """These labels take in the scene after the one that they name."""
    names, rows = ["coffee", "chelsea", "rocket", "coins", "astronaut"], ["video,query,start,end"]
    for turn in range(3):
        order = names[turn:] + names[:turn]
        path = write_video(tmp_path / f"{turn}.mp4", [(name, 6) for name in order], fps=1)
        rows += [f"{path.name},{QUERIES[name]},{6 * i},{6 * i + 12}" for i, name in enumerate(order[:-1])]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    overrides = [
        f"data.labels={tmp_path / 'labels.csv'}",
        f"data.videos={tmp_path}",
        "training.epochs=10",
        "training.learning_rate=0.005",
    ]
    model = train(read_recipe("fine-tune", overrides), tmp_path / "run", start_from="gmu", cpu=True)
    assert iou(best_span("gmu", tmp_path / "0.mp4", "a cat"), (6, 18)) < 0.6
    assert iou(best_span(model, tmp_path / "0.mp4", "a cat"), (6, 18)) > 0.8
