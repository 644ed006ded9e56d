import os
import secrets
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest import mock

import numpy as np
import psutil
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from app.cli import main
from extractors.cache import Cache
from extractors.features.feature_files import FeatureFile
from extractors.runtime import cluster
from scrubless import Library
from tests.library_contents import contents
from tests.processes import until


@pytest.fixture(scope="module")
def address(finder, tmp_path_factory):
    """A real Ray with room for two workers, which have a cache of their own. It keeps to this machine."""
    finder.prepare()
    home = tmp_path_factory.mktemp("ray")
    Cache(home).models.symlink_to(Cache().models)
    # Without this file, Ray's head asks the metadata services which cloud it is in, statistics or not.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    everywhere = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray to loopback.
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    nodes = {"HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE, "SCRUBLESS_CACHE": str(home)}
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        for name, value in (everywhere | {"RAY_TMPDIR": sockets}).items():
            patch.setenv(name, value)
        patch.setattr(cluster, "CORES_PER_WORKER", 1)
        from ray.cluster_utils import Cluster

        ray = Cluster()
        with mock.patch.dict(os.environ, nodes):
            ray.add_node(num_cpus=2, include_dashboard=False, include_log_monitor=False, no_monitor=True)
        patch.setenv("RAY_AUTH_MODE", "token")
        assert ray.address.startswith("127.0.0.1:")
        yield ray.address
        ray.shutdown()


def workers_with_a_video_open():
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::_work") and process.children():
                found.append(process)
    return found


def test_a_cluster_that_loses_a_worker_builds_the_same_library(address, library, folder, finder, tmp_path):
    (folder / "broken.mp4").write_bytes(b"not a video")
    spread = Library(tmp_path / "spread", finder)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(spread.index, folder, ray=address)
        until(workers_with_a_video_open)[0].kill()
        report = run.result()
    assert report.summary() == "3 indexed, 1 failed" and "not a video" in report.failed[folder / "broken.mp4"]
    assert contents(spread.path) == contents(library.path)


def test_a_cluster_extracts_the_same_features(address, library_videos, tmp_path):
    words = ["extract", str(library_videos / "2024"), "--visual", "siglip", "-o"]
    assert (
        main([*words, str(tmp_path / "here")])
        == main([*words, str(tmp_path / "there"), "--ray", address])
        == 0
    )
    here, there = (FeatureFile.load(tmp_path / place / "space.mp4.npz") for place in ("here", "there"))
    assert np.array_equal(here.steps, there.steps) and here.content == there.content


def test_a_dead_address_is_refused_at_once(library_videos, tmp_path, capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{unused.getsockname()[1]}"
        assert main(["index", str(library_videos), "--library", str(tmp_path), "--ray", dead]) == 2
    assert f"No Ray cluster answers at {dead}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("gpus", "needs", "count"),
    [(True, {"num_cpus": 0, "num_gpus": 1}, 2), (False, {"num_cpus": 4, "num_gpus": 0}, 6)],
)
def test_workers_take_the_gpus_if_there_are_any(gpus, needs, count, monkeypatch):
    monkeypatch.setattr(cluster, "CORES_PER_WORKER", 4)
    assert cluster.share_out([{}, {"CPU": 8}, {"CPU": 16, "GPU": 2}], gpus=gpus) == (needs, count)
