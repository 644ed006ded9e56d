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
    warnings.simplefilter("ignore")  # Exporting is talkative.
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
    free = {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(shape) if size < 0}
    return ov.convert_model(torch.export.export(tower, (example,), dynamic_shapes=(free,)), input=shape)


def compress_weights(model: ov.Model) -> ov.Model:
    """Rounds only the matrices to 8 bits, for a language model, whose activations are too wild to calibrate.

    With VNNI, OpenVINO rounds those too as it runs, a few channels at a time. Without, it computes in floats.
    """
    for product in (node for node in model.get_ops() if node.get_type_name() == "MatMul"):
        if (matrix := product.input_value(1).get_node()).get_type_name() == "Constant":
            assert product.get_attributes()["transpose_b"], "Each row is an output's."
            weight = matrix.data
            low, high = (end(weight, axis=1, keepdims=True, initial=0) for end in (np.min, np.max))
            scales = np.maximum(high - low, 1e-8) / 255
            zeros = np.round(-low / scales)
            steps, zero_steps = (
                ov.opset13.convert(values.clip(0, 255).astype(np.uint8), "f32")
                for values in (np.round(weight / scales + zeros), zeros)
            )
            product.input(1).replace_source_output(((steps - zero_steps) * scales).output(0))
    return model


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
