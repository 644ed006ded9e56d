"""The shipped networks' recipes and fine-tuning, on videos of photographs."""

import json
from random import Random

from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt
from grounding.spans import iou
from grounding.training.recipe import read_recipe
from grounding.training.train import train
from scrubless import Finder
from tests.toy_data import write_lines
from tests.videos import QUERIES, write_video

TOPICS = {
    "the price of parking": ["Parking costs nine euros a day.", "You pay for the car at the gate."],
    "baking bread": ["Knead the dough until it is smooth.", "The loaf needs an hour in the oven."],
    "the weather": ["Rain is coming from the west.", "Tomorrow will be cold and windy."],
    "a football match": ["Their striker scored two goals.", "The referee stopped the game early."],
    "a sick dog": ["Our puppy has not eaten since Monday.", "The vet gave him some pills."],
    "learning the piano": ["Practise your scales every morning.", "Keep both hands on the keys."],
}


def best_span(model, path, query):
    with Finder(model).open(path) as video:
        moment = video.find(query).moments[0]
    return moment.start, moment.end


def write_clips(folder):
    (folder / "videos").mkdir()
    rows = []
    for number, (name, caption) in enumerate(QUERIES.items()):
        write_video(folder / "videos" / f"{name}.mp4", [(name, 5 + number)], fps=1)
        rows += [
            {"vid": name, "source": f"{name}{copy}", "category": "", "captions": [caption]}
            for copy in range(4)
        ]
    (folder / "captions.jsonl").write_text("\n".join(map(json.dumps, rows)))


def write_talks(folder, talks=8):
    """Transcripts that go through the topics in any order, and a label for each topic."""
    (folder / "subtitles").mkdir(parents=True)
    rows, topics = [], list(TOPICS)
    for talk in range(talks):
        Random(talk).shuffle(topics)
        lines = [line for topic in topics for line in TOPICS[topic]]
        cues = [Cue(5 * number, 5 * number + 4.5, line) for number, line in enumerate(lines)]
        (folder / "subtitles" / f"{talk}.srt").write_text(to_srt(cues))
        rows += [
            {"vid": str(talk), "query": topic, "relevant_windows": [[10 * place, 10 * place + 9.5]]}
            for place, topic in enumerate(topics)
        ]
    write_lines(folder / "train.jsonl", rows)


def test_the_recipe_trains_a_checkpoint_that_finds_a_moment(planted_video, tmp_path):
    write_clips(tmp_path)
    overrides = [f"data.clips={tmp_path}", "data.examples=960", "training.epochs=2"]
    model = train(read_recipe("gmu-open", overrides), tmp_path / "run", cpu=True)
    found = best_span(model, planted_video.path, planted_video.query)
    assert iou(found, (planted_video.start, planted_video.end)) > 0.7


def test_pearls_recipe_trains_a_checkpoint_that_finds_what_is_said(tmp_path):
    write_clips(tmp_path)
    for name in ("talks", "lectures"):
        write_talks(tmp_path / name)
    data = [
        f"clips={tmp_path}",
        f"spoken={tmp_path}",
        "sets={talks: 1, lectures: 1}",
        "examples=320",
        "judged=24",
    ]
    overrides = [*(f"data.{setting}" for setting in data), "training.epochs=2", "training.batch_size=16"]
    model = train(read_recipe("pearl-open", overrides), tmp_path / "run", cpu=True)
    topics = ["the weather", "baking bread", "a football match", "the price of parking", "a sick dog"]
    lines = [line for topic in topics for line in TOPICS[topic]]
    cues = [Cue(6 * number, 6 * number + 5.5, line) for number, line in enumerate(lines)]
    with Finder(model).open(subtitles=cues) as video:
        best = video.find("what it costs to leave the car").moments[0]
    assert iou((best.start, best.end), (36, 47.5)) > 0.4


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
