"""The steps of converting a torch model for OpenVINO. They run in a worker, which then returns its memory."""

import warnings
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from extractors.encoders.int8.layers import LargestProducts
from extractors.encoders.int8.towers import compile_tower, ov
from extractors.runtime.device import CORES

CALIBRATION = Path(__file__).with_name("calibration.jpg")
"""Square pictures, one below another."""


def begin(folder: Path) -> None:
    warnings.simplefilter("ignore")  # Tracing is talkative.
    torch.set_grad_enabled(False)
    torch.set_num_threads(CORES)
    folder.mkdir()


def calibration_pictures(side: int) -> Tensor:
    """(n, side, side, 3) from 0 to 255."""
    strip = Image.open(CALIBRATION)
    strip_resized = strip.resize((side, strip.height // strip.width * side), Image.Resampling.BICUBIC)
    return torch.tensor(np.asarray(strip_resized)).float().view(-1, side, side, 3)


def to_openvino(tower: nn.Module, shape: list[int]) -> ov.Model:
    """A size of -1 is left free."""
    example = torch.zeros([size if size > 0 else 16 for size in shape])
    return ov.convert_model(tower, example_input=example, input=shape)


def products_overflow() -> bool:
    ones = np.ones((1, 64, 8, 8), np.float32)
    compiled = compile_tower(to_openvino(LargestProducts(), list(ones.shape)))
    return bool(compiled(ones)[0].mean() < 0.75)


def save(model: ov.Model, path: Path, *, compress_to_fp16: bool = True) -> None:
    """On a full disk OpenVINO raises the same class of error as for a processor that it cannot use."""
    try:
        ov.save_model(model, path, compress_to_fp16)
    except RuntimeError as error:
        raise OSError(f"Could not write {path.name}.") from error
