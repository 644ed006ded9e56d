"""Reading parts of a model's weights file, so that the rest never enters memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

FILE = "model.safetensors"


def mapped_tensor(folder: Path, name: str) -> np.ndarray:
    """Only the rows that are used are read."""
    with (folder / FILE).open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        entry = json.loads(file.read(header_bytes))[name]
    offset, dtype = 8 + header_bytes + entry["data_offsets"][0], {"F32": "<f4", "F16": "<f2"}[entry["dtype"]]
    return np.memmap(folder / FILE, dtype, "r", offset, tuple(entry["shape"]))


def fill(module: Any, folder: Path, prefix: str) -> Any:
    """Gives a torch module that was made on the meta device the weights whose names have this prefix."""
    with safe_open(folder / FILE, "pt") as stored:
        weights = {name: stored.get_tensor(prefix + name) for name in module.state_dict()}
    module.load_state_dict(weights, assign=True)
    return module.requires_grad_(False)
