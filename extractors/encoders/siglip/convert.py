"""The one-time conversion of SigLIP 2 for OpenVINO. It runs in a worker, which then returns its memory."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from extractors.encoders.siglip.int8 import LargestProducts, quantize, watch_ranges
from extractors.encoders.siglip.openvino_towers import compile_tower, ov
from extractors.encoders.siglip.torch_towers import load_image_towers, load_text_tower
from extractors.runtime.device import CORES

CALIBRATION = Path(__file__).parents[1] / "calibration.jpg"


def convert(weights: Path, folder: Path) -> Iterator[float]:
    """Writes tokens.xml, pool.xml and text.xml, and yields the fraction done."""
    warnings.simplefilter("ignore")  # Tracing is talkative.
    torch.set_grad_enabled(False)
    torch.set_num_threads(CORES)
    pictures = torch.tensor(np.asarray(Image.open(CALIBRATION))).float().view(-1, 224, 224, 3)
    folder.mkdir()

    tower, pool = load_image_towers(weights)
    ranges = watch_ranges(tower)
    for done, picture in enumerate(pictures, 1):
        tower(picture[None])
        yield 0.1 + 0.6 * done / len(pictures)

    model = _to_openvino(quantize(tower, ranges, products_overflow()), [1, 224, 224, 3])
    _save(model, folder / "tokens.xml", compress_to_fp16=False)
    del tower, model
    yield 0.85

    _save(_to_openvino(pool, [1, -1, 768]), folder / "pool.xml", compress_to_fp16=False)
    _save(_to_openvino(load_text_tower(weights), [1, 64, 768]), folder / "text.xml")
    yield 1.0


def products_overflow() -> bool:
    ones = np.ones((1, 64, 8, 8), np.float32)
    compiled = compile_tower(_to_openvino(LargestProducts(), list(ones.shape)))
    return bool(compiled(ones)[0].mean() < 0.75)


def _save(model: ov.Model, path: Path, *, compress_to_fp16: bool = True) -> None:
    """On a full disk OpenVINO raises the same class of error as for a processor that it cannot use."""
    try:
        ov.save_model(model, path, compress_to_fp16)
    except RuntimeError as error:
        raise OSError(f"Could not write {path.name}.") from error


def _to_openvino(tower: nn.Module, shape: list[int]) -> ov.Model:
    example = torch.zeros([size if size > 0 else 196 for size in shape])
    return ov.convert_model(tower, example_input=example, input=shape)
