import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

from assets import EXAMPLE_LABELS
from grounding.checkpoint import Checkpoint
from grounding.spans import iou
from scrubless import Finder
from tests.toy_data import planted_features
from tests.videos import write_video

NAMES = ["fine_tuned_gmu", "fine_tuned_pearl", "published_features", "extracted_features"]


def overlap(video, query, span):
    best = video.find(query).moments[0]
    return iou((best.start, best.end), span)


@pytest.mark.parametrize("name", NAMES)
def test_every_weight_and_setting_is_kept(format_1, name):
    path = format_1 / f"{name}.safetensors"
    with safe_open(path, "np") as file:
        header = json.loads(file.metadata()["scrubless"])
    written = load_file(path)
    checkpoint = Checkpoint.load(path)

    held = {f"network/{key}": tensor.numpy() for key, tensor in checkpoint.network.state_dict().items()}
    held |= {f"arrays/{key}": array for key, array in checkpoint.arrays.items()}
    assert header["format"] == 1
    assert [key for key, array in written.items() if not np.array_equal(held.get(key), array)] == []
    assert {key: getattr(checkpoint.network.config, key) for key in header["network"]} == header["network"]
    assert checkpoint.pipeline.keys() >= header["pipeline"].keys()
    assert (checkpoint.vocabulary, checkpoint.training) == (header["vocabulary"], header["training"])


@pytest.mark.parametrize("name", ["fine_tuned_gmu", "fine_tuned_pearl"])
def test_a_fine_tuned_checkpoint_finds_what_is_seen(format_1, planted_video, name):
    with Finder(format_1 / f"{name}.safetensors").open(planted_video.path) as video:
        assert video.find(planted_video.query).found
        assert overlap(video, planted_video.query, (planted_video.start, planted_video.end)) > 0.5


def test_a_fine_tuned_pearl_finds_what_is_said(format_1):
    finder = Finder(format_1 / "fine_tuned_pearl.safetensors")
    with finder.open(subtitles=EXAMPLE_LABELS.with_suffix(".srt")) as video:
        assert overlap(video, "the price of parking", (13.7, 18.77)) > 0.5


def test_a_checkpoint_on_published_features_finds_each_pattern(format_1):
    features, windows = planted_features(np.random.default_rng(1))
    with Finder(format_1 / "published_features.safetensors").open(features=features, duration=12) as video:
        for word, window in windows.items():
            assert overlap(video, f"a {word}", window) > 0.5


def test_a_checkpoint_that_names_its_extractor_on_the_hub_reads_a_video(format_1, tmp_path):
    scenes = [(name, 6) for name in ("rocket", "coins", "astronaut", "coffee", "chelsea")]
    finder = Finder(format_1 / "extracted_features.safetensors")
    with finder.open(write_video(tmp_path / "scenes.mp4", scenes, fps=1)) as video:
        assert overlap(video, "rows of old coins", (6, 12)) > 0.5
        assert overlap(video, "a cat", (24, 30)) > 0.5
