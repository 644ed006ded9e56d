"""Workers on a Ray cluster. Each needs Scrubless installed, and the videos at the same paths."""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from extractors.errors import InputError
from extractors.runtime.spreading import Workers

CORES_PER_WORKER = 4
"""At most. Each worker holds its own models, about 2 GB."""
RETRIES = 3
"""Of a video whose worker died."""
CONNECT_SECONDS = 10

Builder = Callable[[str], Callable[..., Any]]
"""Takes a device, loads the models and gives the function to run on each video. It must be picklable."""


@contextmanager
def cluster(address: str, build: Builder, device: str = "auto") -> Iterator[Workers]:
    """Joins a running cluster. Where it has GPUs each worker gets one, unless `device` is "cpu"."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError(
            "Ray is not installed; run `pip install '.[ray]'` in Scrubless's folder, or leave out --ray."
        ) from None
    joining = not ray.is_initialized()
    try:
        if joining:
            _knock(address)
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError):
        raise InputError(
            f"No Ray cluster answers at {address}; start one and give its HOST:PORT, or auto on its nodes."
        ) from None
    except ray.exceptions.RayError as error:
        raise InputError(f"The Ray cluster at {address} refuses to be joined ({error}).") from None
    try:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs, count = share_out(nodes, gpus=device != "cpu")
        # Without max_calls=0, Ray would end a process that has used a GPU, models and all, after each video.
        task = ray.remote(max_retries=RETRIES, max_calls=0, **needs)(_work)
        recipe = pickle.dumps(build), "auto" if needs["num_gpus"] else "cpu"
        yield Workers(lambda *arguments: task.remote(*recipe, *arguments).future(), at_once=2 * count)
    finally:
        if joining:
            ray.shutdown()


def share_out(nodes: list[dict[str, float]], *, gpus: bool) -> tuple[dict[str, Any], int]:
    """What each worker reserves, and how many then fit. A cluster that is still growing may have none yet."""
    if gpus and (count := sum(node.get("GPU", 0) for node in nodes)):
        return {"num_cpus": 0, "num_gpus": 1}, int(count)
    cores = [node["CPU"] for node in nodes if node.get("CPU")] or [1]
    each = min(*cores, CORES_PER_WORKER)
    return {"num_cpus": each, "num_gpus": 0}, int(sum(number // each for number in cores))


def _knock(address: str) -> None:
    """Ray tries a dead address for minutes."""
    if address != "auto":
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError(address)
        socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()


def _work(builder: bytes, device: str, *arguments: Any) -> Any:
    return _built(builder, device)(*arguments)


@lru_cache(maxsize=1)
def _built(builder: bytes, device: str) -> Callable[..., Any]:
    return pickle.loads(builder)(device)
