"""SigLIP 2's towers in OpenVINO."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from extractors.encoders.int8.towers import OpenVinoTowers


class SiglipTowers(OpenVinoTowers):
    name, title = "siglip", "SigLIP 2"

    @staticmethod
    def convert(weights: Path, folder: Path) -> Iterator[float]:
        from extractors.encoders.siglip.convert import convert  # Imports torch, so in the worker only.

        return convert(weights, folder)

    def run_row(self, tower: str, row: np.ndarray) -> np.ndarray:
        if tower == "image":
            return super().run_row("pool", super().run_row("tokens", row))
        return super().run_row(tower, row)
