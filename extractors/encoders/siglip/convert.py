"""The one-time conversion of SigLIP 2 for OpenVINO."""

from collections.abc import Iterator
from pathlib import Path

from extractors.encoders.int8.convert import begin, calibration_pictures, products_overflow, save, to_openvino
from extractors.encoders.int8.layers import quantize, watch_ranges
from extractors.encoders.siglip.torch_towers import load_image_towers, load_text_tower


def convert(weights: Path, folder: Path) -> Iterator[float]:
    """Writes tokens.xml, pool.xml and text.xml, and yields the fraction done."""
    begin(folder)
    pictures = calibration_pictures(224)
    tower, pool = load_image_towers(weights)
    ranges = watch_ranges(tower)
    for done, picture in enumerate(pictures, 1):
        tower(picture[None])
        yield 0.1 + 0.6 * done / len(pictures)

    model = to_openvino(quantize(tower, ranges, products_overflow()), [1, 224, 224, 3])
    save(model, folder / "tokens.xml", compress_to_fp16=False)
    del tower, model
    yield 0.85

    save(to_openvino(pool, [1, 196, 768]), folder / "pool.xml", compress_to_fp16=False)
    save(to_openvino(load_text_tower(weights), [1, 64, 768]), folder / "text.xml")
    yield 1.0
