"""Checks our I3D against the tensor names and features of the public definition, on each device at hand.

    python -m benchmarks.accuracy.i3d_reference i3d.json

The file has "shapes" by tensor name, and the "features" which that definition gives for the weights and the
input that are drawn below.
"""

import argparse
import json
import tempfile
import zlib
from pathlib import Path

import numpy as np
import torch

from extractors.features.i3d import I3D

TOLERANCE = 1e-3


def drawn_weight(name: str, shape: list[int]) -> torch.Tensor:
    noise = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) == 5:
        return torch.tensor(noise * np.sqrt(2 / np.prod(shape[1:]))).float()
    return torch.tensor(
        1 + 0.1 * abs(noise) if name.endswith(("bn.weight", "running_var")) else 0.1 * noise
    ).float()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reference", type=Path)
    reference = json.loads(parser.parse_args().reference.read_text())
    clip = np.random.default_rng(0).uniform(-1, 1, (1, 3, 16, 224, 224)).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "rgb_imagenet.pt")
        torch.save({name: drawn_weight(name, shape) for name, shape in reference["shapes"].items()}, weights)
        for device in ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]:
            # Loading is strict, so it fails on any name or shape that differs.
            features = I3D("i3d", weights, device).embed((np.moveaxis(clip, 1, -1) + 1) * 127.5)[0]
            error = np.abs(features - reference["features"]).max()
            print(f"{device}: {len(reference['shapes'])} tensors match; the largest error is {error:.1e}")
            if not error < TOLERANCE:
                raise SystemExit(f"That is over {TOLERANCE}.")


if __name__ == "__main__":
    main()
