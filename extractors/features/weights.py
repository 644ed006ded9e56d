"""Loads a pretrained vision network's weights, all of them or none, and runs it."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from extractors.errors import ModelError


def load_weights(network: nn.Module, path: Path, expected: str) -> nn.Module:
    """From safetensors, or from a PyTorch file without running its code."""
    try:
        safe = path.suffix == ".safetensors"
        network.load_state_dict(load_file(path) if safe else dict(torch.load(path, "cpu", weights_only=True)))
    except Exception as error:  # A wrong or damaged file fails in many ways.
        raise ModelError(f"{path} is damaged or does not hold {expected}; download it again.") from error
    return network.eval().requires_grad_(False)


@torch.inference_mode()
def run_in_batches(network: nn.Module, pixels: np.ndarray, size: int, device: str) -> np.ndarray:
    """Feeds (n, ..., 3) uint8 pixels to the network as (size, 3, ...) floats from 0 to 1."""
    batches = (
        torch.tensor(pixels[first : first + size], device=device) for first in range(0, len(pixels), size)
    )
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # So that a GPU agrees with a CPU.
        return torch.cat([network(batch.movedim(-1, 1) / 255).cpu() for batch in batches]).numpy()
