"""SigLIP 2's towers in OpenVINO, the fast way on x86 processors. Once prepared, they need no torch."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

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

PREPARING = "Preparing SigLIP 2 for this processor (first run only)"
_FIRST_INFERENCE = threading.Lock()
"""OpenVINO's bindings set themselves up in the first inference, and deadlock if two threads are in it."""


class OpenVinoTowers:
    """Every row runs alone, on one of several streams, so its result cannot depend on its batch."""

    def __init__(self, weights: Path, identity: str, progress: Progress) -> None:
        core = ov.Core()
        machine = [ov.__version__, core.get_property("CPU", "FULL_DEVICE_NAME")]
        self.folder = Cache().models / f"siglip-{digest([identity, machine])}"
        self._requests: dict[str, SimpleQueue[ov.InferRequest]] = {}
        self._locks = {name: threading.Lock() for name in ("tokens", "pool", "text")}
        self._threads = ThreadPoolExecutor(PARALLEL, "siglip")
        try:
            prepare_once(self.folder, _convert, weights, PREPARING, progress)
        except (OSError, WorkerError) as error:
            raise ModelError(
                f"Could not prepare SigLIP 2 in {self.folder.parent}; it needs 1 GB of disk there and 3 GB "
                "of memory (SCRUBLESS_CACHE moves the folder)."
            ) from error
        except RuntimeError as error:
            raise ModelError(
                "OpenVINO cannot run SigLIP 2 on this machine; `pip uninstall openvino` makes torch run it."
            ) from error

    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        if tower == "image":
            return self._map(lambda row: self._infer("pool", self._infer("tokens", row)), rows)
        return self._map(lambda row: self._infer(tower, row), rows)

    def _map(self, function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        return np.stack(list(self._threads.map(function, rows)))

    def _infer(self, tower: str, row: np.ndarray) -> np.ndarray:
        idle = self._load(tower, row.shape)
        request = idle.get()
        try:
            return request.infer([row[None].astype(np.float32)])[0][0]
        finally:
            idle.put(request)

    def _load(self, tower: str, shape: tuple[int, ...]) -> "SimpleQueue[ov.InferRequest]":
        with self._locks[tower]:
            if tower not in self._requests:
                model = ov.Core().read_model(self.folder / f"{tower}.xml")
                model.reshape([1, *shape])  # With a free shape, results would change with what ran before.
                compiled = compile_tower(model)
                with _FIRST_INFERENCE:
                    compiled(np.zeros((1, *shape), np.float32))
                self._requests[tower] = SimpleQueue()
                for _ in range(PARALLEL):
                    self._requests[tower].put(compiled.create_infer_request())
            return self._requests[tower]


def compile_tower(model: ov.Model) -> ov.CompiledModel:
    settings = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": PARALLEL, "ENABLE_CPU_PINNING": False}
    return ov.Core().compile_model(model, "CPU", settings)


def _convert(weights: Path, folder: Path) -> Iterator[float]:
    from extractors.encoders.siglip.convert import (
        convert,  # Imports torch and transformers, in the worker only.
    )

    return convert(weights, folder)
