"""SmolVLM2's towers in OpenVINO."""

from collections.abc import Iterator
from pathlib import Path

from extractors.encoders.int8.towers import OpenVinoTowers
from extractors.encoders.smolvlm.release import TITLE


class SmolVlmTowers(OpenVinoTowers):
    name, title = "smolvlm", TITLE

    @staticmethod
    def convert(weights: Path, folder: Path) -> Iterator[float]:
        from extractors.encoders.smolvlm.convert import convert  # Imports torch, so in the worker only.

        return convert(weights, folder)
