"""Wrote the files beside it, with release 0.1.0. They stand for what users have, so never write them again.

In a checkout of commit 64d946b: PYTHONPATH=. python path/to/write.py
"""

import shutil
from contextlib import redirect_stdout
from pathlib import Path

from grounding.labels import Label

from app.cli import main
from app.inspector.case.corrections import Corrections
from app.inspector.desk import SEARCH_LABELS
from extractors.cache import fingerprint
from tests.toy_data import tiny_overrides, write_data_set, write_lines
from tests.videos import QUERIES, write_video

HERE = Path(__file__).resolve().parent
VIDEOS, WORK = Path("/tmp/videos"), Path("/tmp/format_1")
SCENES = ["coffee", "chelsea", "rocket", "coins", "astronaut"]


def run(*words):
    assert main([str(word) for word in words]) == 0


def train(name, *words):
    run("train", *words, "training.keep=last", "--cpu", "--out", WORK / name)
    shutil.copy(WORK / name / "model.safetensors", HERE / f"{name}.safetensors")


def write_library():
    (VIDEOS / "été").mkdir()
    write_video(VIDEOS / "été" / "garden.mp4", [("brick", 6), ("grass", 7), ("brick", 5)])
    for name in ("example.mp4", "example.srt"):
        shutil.copy(Path("assets", name), VIDEOS)
    run("index", VIDEOS, "--library", HERE / "library")


def write_checkpoints():
    rows = []
    (WORK / "scenes").mkdir()
    for turn in range(5):
        order = SCENES[turn:] + SCENES[:turn]
        write_video(WORK / "scenes" / f"{turn}.mp4", [(name, 6) for name in order], fps=1)
        rows += [
            {"vid": str(turn), "query": QUERIES[name], "relevant_windows": [[6 * place, 6 * place + 6]]}
            for place, name in enumerate(order)
        ]
    scenes = [f"data.labels={write_lines(WORK / 'scenes.jsonl', rows)}", f"data.videos={WORK / 'scenes'}"]
    example = ["data.labels=assets/example.jsonl", f"data.videos={VIDEOS}"]
    train("fine_tuned_gmu", "--from", "gmu", *scenes, "training.epochs=1")
    train("fine_tuned_pearl", "--from", "pearl", *example, "training.epochs=1")
    train("published_features", "gmu-small", *write_data_set(WORK / "toy"), *tiny_overrides("gmu", 15))
    extracted = [*scenes, "data.visual=siglip", "data.text=learned", *tiny_overrides("pearl", 60)]
    train("extracted_features", "pearl-small", *extracted, "training.averaging=null")


def write_labels():
    labels = Path(shutil.copy("assets/example.jsonl", HERE / "set.jsonl"))
    of_set = Corrections(HERE / "labels" / f"set-{fingerprint(labels)[:8]}.jsonl")
    of_set.put("3", Label(3, "a cat looks at the camera", "example", 48.0, ((7.25, 12.5),), "seen"))
    of_set.put("a1", Label("a1", 'the "sky"', "example", 48.0, ((28.0, 36.0), (41.0, 48.0))))
    of_search = Corrections(HERE / "labels" / SEARCH_LABELS)
    of_search.put("b2", Label("b2", "un café, 一杯咖啡", "example.mp4", 48.0, ((0.0, 7.0),)))
    (HERE / "labels" / ".lock").unlink(missing_ok=True)


def write_exports():
    asked = ["a cat", "the price of parking", "--top", "2", "--json"]
    with (HERE / "find.jsonl").open("w") as out, redirect_stdout(out):
        run("find", VIDEOS / "example.mp4", *asked, "-o", HERE / "moments.json")
    with (HERE / "search.jsonl").open("w") as out, redirect_stdout(out):
        run("search", *asked, "--library", HERE / "library")
    answers = ["--videos", VIDEOS, "--predictions", HERE / "predictions.jsonl", "--json"]
    with (HERE / "scores.json").open("w") as out, redirect_stdout(out):
        run("evaluate", HERE / "set.jsonl", *answers)


if __name__ == "__main__":
    for folder in (VIDEOS, WORK):
        folder.mkdir()
    write_library()
    write_labels()
    write_exports()
    write_checkpoints()
    for folder in (VIDEOS, WORK):
        shutil.rmtree(folder)
