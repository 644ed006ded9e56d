import errno
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.testing import assert_close

from app.cli import main
from extractors.errors import InputError, ModelError
from extractors.files import DiskFullError
from grounding.checkpoint import Checkpoint
from grounding.example import collate
from grounding.networks import build_network, network_config
from grounding.settings import read_settings
from grounding.training.batches import shuffled_batches
from grounding.training.data.features import PaperData
from grounding.training.loop import learning_rate
from grounding.training.recipe import TrainingSettings, read_recipe, recipe_names
from grounding.training.train import train
from tests.toy_data import TINY, random_example, tiny_overrides, write_data_set

RUN_AND_NAME_THREADS = """
import pathlib, sys, app.cli
status = app.cli.main()
print([name.read_text() for name in pathlib.Path("/proc/self/task").glob("*/comm")])
sys.exit(status)
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data_set(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    return train(recipe(data, epochs=8), tmp_path_factory.mktemp("run"), cpu=True)


def recipe(data, *overrides, model="pearl", epochs=3):
    return read_recipe(f"{model}-small", [*data, *tiny_overrides(model, epochs), *overrides])


def weights(path):
    return Checkpoint.load(path).network.state_dict()


def test_the_best_epoch_is_kept_and_every_epoch_is_drawn(trained):
    curves = EventAccumulator(str(trained.parent / "curves")).Reload()
    scores = [event.value for event in curves.Scalars("validation/mIoU")]
    record = Checkpoint.load(trained).training
    assert len(scores) == len(curves.Scalars("loss/start")) == 8
    assert record["epoch"] == np.argmax(scores) + 1
    assert record["validation"]["mIoU"] == pytest.approx(max(scores))
    assert max(scores) > 80


@pytest.mark.parametrize("model", ["gmu", "pearl"])
def test_a_killed_run_resumes_to_the_same_weights(data, tmp_path, model):
    def kill(task, fraction):
        if task == "Epoch 2" and fraction > 0.5:
            raise KeyboardInterrupt

    settings, lines = recipe(data, "training.keep=last", "network.dropout=0.2", model=model), []
    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path / "killed", cpu=True, progress=kill)
    resumed = train(settings, tmp_path / "killed", cpu=True, log=lines.append)
    assert "Resuming after epoch 1 of 3." in lines
    assert_close(weights(resumed), weights(train(settings, tmp_path / "whole", cpu=True)), rtol=0, atol=0)


def test_the_saved_recipe_repeats_the_run_and_another_seed_does_not(data, tmp_path):
    first = train(recipe(data, epochs=1), tmp_path / "a", cpu=True)
    for seed, same in ((0, True), (1, False)):
        saved = read_recipe(tmp_path / "a" / "recipe.yaml", [f"training.seed={seed}"])
        assert (train(saved, tmp_path / str(seed), cpu=True).read_bytes() == first.read_bytes()) == same


def test_two_processes_learn_what_one_does(data, tmp_path):
    arguments = [*data, *tiny_overrides("pearl", 2), "training.keep=last", "training.learning_rate=0.001"]
    # Adam magnifies rounding in gradients that should be zero, so the answers are compared, not the weights.
    alone = Checkpoint.load(train(read_recipe("pearl-small", arguments), tmp_path / "one", cpu=True)).network
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    command = [sys.executable, "-c", RUN_AND_NAME_THREADS, "train", "pearl-small", *arguments, "--cpu"]
    processes = [
        subprocess.Popen(
            [*command, "--out", tmp_path / "two"],
            env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank, "OMP_NUM_THREADS": "1"},
            cwd=Path(__file__).parents[3],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for rank in "01"
    ]
    try:
        outputs = [process.communicate(timeout=240)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], outputs
    assert "on 2 x cpu" in outputs[0]
    assert "pt_gloo" not in "".join(outputs), "a thread that is left can abort the process as it exits"
    batch = collate([replace(random_example(0), visual=np.eye(12), words=np.array([1, 2, 1, 2]))])
    assert_close(
        Checkpoint.load(tmp_path / "two").network(batch).spans, alone(batch).spans, rtol=1e-3, atol=1e-6
    )


def test_mixed_precision_learns_too(data, trained, tmp_path):
    path = train(recipe(data, "training.precision=bf16", epochs=8), tmp_path, cpu=True)
    assert Checkpoint.load(path).training["validation"]["mIoU"] > 80
    assert not weights(path)["word_vectors.embed.weight"].equal(weights(trained)["word_vectors.embed.weight"])


def test_fine_tuning_learns_new_labels_and_never_keeps_a_worse_network(data, trained, tmp_path):
    original = Path(data[0].partition("=")[2]).read_text()
    (tmp_path / "new.jsonl").write_text(
        original.replace("cat", "#").replace("dog", "cat").replace("#", "dog")
    )
    settings = [
        data[1],
        f"data.labels={tmp_path / 'new.jsonl'}",
        "training.learning_rate=0.01",
        "training.epochs=5",
    ]
    lines = []
    tuned = train(read_recipe("fine-tune", settings), tmp_path / "a", start_from=trained, log=lines.append)
    assert float(lines[1].split("mIoU ")[1].split(",")[0]) < 50
    assert Checkpoint.load(tuned).training["validation"]["mIoU"] > 80

    wrecking = read_recipe("fine-tune", [*data, "training.learning_rate=5", "training.epochs=1"])
    assert_close(weights(train(wrecking, tmp_path / "b", start_from=trained)), weights(trained))


def test_another_run_is_never_overwritten_unasked(data, trained):
    before = trained.read_bytes()
    with pytest.raises(InputError, match="--restart"):
        train(recipe(data), trained.parent)
    with pytest.raises(InputError, match="its own starting point"):
        train(read_recipe("fine-tune", data), trained.parent, start_from=trained, restart=True)
    with pytest.raises(InputError, match="no file"):
        train(recipe(data, "data.labels=missing.csv"), trained.parent, restart=True)
    assert trained.read_bytes() == before


def test_a_model_whose_state_was_deleted_is_kept_and_a_missing_one_is_noticed(data, trained, tmp_path):
    def stop(task, fraction):
        raise KeyboardInterrupt

    settings = recipe(data, epochs=8)
    closed, robbed = (shutil.copytree(trained.parent, tmp_path / name) for name in ("closed", "robbed"))
    (closed / "state.pt").unlink()
    assert train(settings, closed, progress=stop).read_bytes() == trained.read_bytes()
    (robbed / trained.name).unlink()
    with pytest.raises(InputError, match="has been removed"):
        train(settings, robbed)


def test_a_full_disk_is_named_and_the_run_goes_on_later(data, tmp_path, monkeypatch):
    settings, write = recipe(data, "training.keep=last", epochs=2), Path.write_bytes

    def cramped(path, content):
        if path.name == "state.pt":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises(DiskFullError, match=r"state\.pt"):
        patch.setattr(Path, "write_bytes", cramped)
        train(settings, tmp_path, cpu=True)
    assert Checkpoint.load(train(settings, tmp_path, cpu=True)).training["epoch"] == 2


@pytest.mark.parametrize("name", ["2024", "2024_01", "017", "12:30"])
def test_a_folder_named_like_a_number_keeps_its_name(name):
    data = read_recipe("fine-tune", ["data.labels=a.csv", f"data.videos={name}"]).data
    assert read_settings(PaperData, data, "data").videos == Path(name)


def test_new_labels_are_not_mistaken_for_a_finished_run(tmp_path):
    settings = recipe(write_data_set(tmp_path, videos=4), epochs=1)
    train(settings, tmp_path)
    labels = tmp_path / "labels.jsonl"
    labels.write_text(labels.read_text().replace("cat", "cow"))
    with pytest.raises(InputError, match="another run"):
        train(settings, tmp_path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nope"], "no recipe nope"),
        (["gmu-small"], "data.labels is needed"),
        (["fine-tune"], "--from"),
        (["gmu-small", "epochs"], "not an override"),
        (["gmu-small", "training.epoch=3"], "did you mean training.epochs?"),
        (["gmu-small", "training.epochs=many"], "must be a valid integer"),
        (["gmu-small", "training.batch_size=0"], "training.batch_size is 0, but must be greater than 0"),
        (["gmu-small", "training.max_gradient_norm=-1"], "greater than or equal to 0"),
        (["gmu-small", "network.late_kernel=4"], "network.late_kernel must be odd"),
        (["pearl-small", "network.fusion=sum"], "'lstm', 'dense', 'add' or 'add_dense'"),
    ],
)
def test_mistakes_get_one_sentence(words, message, tmp_path, capsys):
    assert main(["train", *words, "--out", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", sorted(set(recipe_names()) - {"fine-tune"}))
def test_every_shipped_recipe_is_valid(name):
    shipped = read_recipe(name, ["data.labels=a #1: b.csv", "training.learning_rate=1e-4"])
    assert network_config(shipped.model, shipped.network).width > 0
    assert shipped.training.learning_rate == 0.0001
    if shipped.data.pop("kind") == "paper":
        assert read_settings(PaperData, shipped.data, "data").labels.name == "a #1: b.csv"


def test_schedules():
    settings = TrainingSettings(epochs=20, learning_rate=1.0, schedule="halving", halve_every=5)
    assert [learning_rate(settings, done) for done in (4.9, 5.1, 19)] == [1, 0.5, 0.125]
    cosine = replace(settings, schedule="cosine", warmup=0.1)
    assert [learning_rate(cosine, done) for done in (1, 10, 20)] == pytest.approx([0.497, 0.5, 0], abs=0.001)


def test_batches_hold_every_example_once_and_pool_by_length():
    examples = [random_example(0, steps=steps) for steps in range(1, 24)]
    batches = shuffled_batches(examples, 5, 5, np.random.default_rng(0))
    lengths = sorted([len(example.visual) for example in batch] for batch in batches)
    assert lengths == [list(range(first, min(first + 5, 24))) for first in range(1, 24, 5)]


@pytest.mark.parametrize("model", ["gmu", "pearl"])
def test_a_checkpoint_comes_back_whole(model, tmp_path):
    network = build_network(model, TINY[model] | {"visual_width": 5, "token_width": 6}).eval()
    Checkpoint(network, {"kind": "open"}, ["", "dög"], {"bank": np.eye(3)[::-1]}).save(tmp_path / "a")
    loaded, batch = Checkpoint.load(tmp_path / "a"), collate([random_example(0)])
    assert loaded.network(batch).spans.equal(network(batch).spans)
    assert (loaded.pipeline, loaded.vocabulary) == ({"kind": "open"}, ["", "dög"])
    assert np.array_equal(loaded.arrays["bank"], np.eye(3)[::-1])


def test_bad_checkpoints_are_refused(trained, tmp_path):
    (tmp_path / "cut").write_bytes(trained.read_bytes()[:-100])
    save_file({"weight": torch.zeros(1)}, tmp_path / "foreign")
    save_file({}, tmp_path / "newer", {"scrubless": json.dumps({"format": 99})})
    for name, message in {
        "cut": "damaged",
        "foreign": "not a",
        "newer": "upgrade",
        "gone": "no checkpoint",
    }.items():
        with pytest.raises(ModelError, match=message):
            Checkpoint.load(tmp_path / name)
