"""A model's towers in OpenVINO. Once prepared, they need no torch."""

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import ClassVar

import numpy as np

from extractors.cache import Cache, digest
from extractors.errors import ModelError
from extractors.progress import Progress
from extractors.runtime.device import PARALLEL
from extractors.runtime.prepared import prepare_once
from extractors.runtime.worker import WorkerError

# OpenVINO reports every import to Intel, unless this module of its own is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

_FIRST_INFERENCE = threading.Lock()
"""OpenVINO's bindings set themselves up in the first inference, and deadlock if two threads are in it."""


class OpenVinoTowers(ABC):
    """Every row runs alone, on one of several streams, so its result cannot depend on its batch."""

    name: ClassVar[str]
    """Begins the name of the prepared folder."""
    title: ClassVar[str]

    @staticmethod
    @abstractmethod
    def convert(weights: Path, folder: Path) -> Iterator[float]:
        """Writes TOWER.xml for each tower, and yields the fraction done. It runs in a worker."""

    def __init__(self, weights: Path, identity: str, progress: Progress) -> None:
        machine = [ov.__version__, ov.Core().get_property("CPU", "FULL_DEVICE_NAME")]
        self.folder = Cache().models / f"{self.name}-{digest([identity, machine])}"
        task = f"Preparing {self.title} for this processor (first run only)"
        try:
            prepare_once(self.folder, self.convert, weights, task, progress)
        except (OSError, WorkerError) as error:
            raise ModelError(
                f"Could not prepare {self.title} in {self.folder.parent}; it needs 1 GB of disk there and "
                "3 GB of memory (SCRUBLESS_CACHE moves the folder)."
            ) from error
        except RuntimeError as error:
            raise ModelError(
                f"OpenVINO cannot run {self.title} on this machine; `pip uninstall openvino` makes torch "
                "run it."
            ) from error
        self._requests: dict[object, SimpleQueue[ov.InferRequest]] = {}
        self._locks: dict[object, threading.Lock] = {}
        self._threads = ThreadPoolExecutor(PARALLEL, self.name)

    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        return np.stack(list(self._threads.map(partial(self.run_row, tower), rows)))

    def run_row(self, tower: str, row: np.ndarray) -> np.ndarray:
        idle = self._load(tower, row.shape)
        request = idle.get()
        try:
            return request.infer([row[None].astype(np.float32)])[0][0]
        finally:
            idle.put(request)

    def _load(self, tower: str, shape: tuple[int, ...]) -> "SimpleQueue[ov.InferRequest]":
        """Compiled for each shape. With a free one, results vary with what ran before, or it crashes."""
        key = tower, shape
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._requests:
                model = ov.Core().read_model(self.folder / f"{tower}.xml")
                model.reshape([1, *shape])
                compiled = compile_tower(model)
                with _FIRST_INFERENCE:
                    compiled(np.zeros((1, *shape), np.float32))
                self._requests[key] = SimpleQueue()
                for _ in range(PARALLEL):
                    self._requests[key].put(compiled.create_infer_request())
            return self._requests[key]


def compile_tower(model: ov.Model) -> ov.CompiledModel:
    settings = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": PARALLEL, "ENABLE_CPU_PINNING": False}
    return ov.Core().compile_model(model, "CPU", settings)
