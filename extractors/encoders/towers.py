"""What runs a model's parts, and in which arithmetic."""

import platform
from importlib.util import find_spec
from typing import Literal, Protocol

import numpy as np

from extractors.errors import InputError

Precision = Literal["int8", "fp16", "fp32"]
TORCH_NAMES = {"fp16": "float16", "fp32": "float32"}


class Towers(Protocol):
    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        """The named part's output for each row."""


def choose_precision(model: str, device: str, wanted: Precision | None) -> Precision:
    """The fastest on the device, unless another is wanted. OpenVINO runs int8, and torch the others."""
    has_openvino = platform.machine() in ("x86_64", "AMD64") and find_spec("openvino") is not None
    allowed: list[Precision] = (
        ["fp16", "fp32"] if device != "cpu" else ["int8", "fp32"] if has_openvino else ["fp32"]
    )
    if wanted and wanted not in allowed:
        raise InputError(f"{model} cannot run in {wanted} on {device}; choose {' or '.join(allowed)}.")
    return wanted or allowed[0]
