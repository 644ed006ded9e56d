"""The one-time conversion of SmolVLM2 for OpenVINO."""

from collections.abc import Iterator
from pathlib import Path

from extractors.encoders.int8.convert import (
    begin,
    calibration_pictures,
    compress_weights,
    products_overflow,
    save,
    to_openvino,
)
from extractors.encoders.int8.layers import quantize, watch_ranges
from extractors.encoders.smolvlm.release import SIDE
from extractors.encoders.smolvlm.torch_towers import load_answer_tower, load_picture_tower


def convert(weights: Path, folder: Path) -> Iterator[float]:
    """Writes picture.xml and answer.xml, and yields the fraction done."""
    begin(folder)
    pictures = calibration_pictures(SIDE)[::3]
    tower = load_picture_tower(weights, SIDE)
    ranges = watch_ranges(tower)
    for done, picture in enumerate(pictures, 1):
        width = tower(picture[None]).shape[-1]
        yield 0.1 + 0.3 * done / len(pictures)

    model = to_openvino(quantize(tower, ranges, products_overflow()), [1, SIDE, SIDE, 3])
    save(model, folder / "picture.xml", compress_to_fp16=False)
    del tower, ranges, model
    yield 0.6

    model = compress_weights(to_openvino(load_answer_tower(weights), [1, -1, width]))
    save(model, folder / "answer.xml", compress_to_fp16=False)
    yield 1.0
