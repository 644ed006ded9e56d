"""Where the models run."""

import os

from extractors.errors import InputError

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
PARALLEL = min(CORES, 8)
"""How many decoders, and how many streams of a model, run at once. Each costs memory."""
ON_ZEROGPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
"""There torch claims a GPU at all times, but it may be used only during a loan."""


def choose_device(name: str = "auto") -> str:
    """Turns "auto" into the best device at hand, and checks that any other exists."""
    if name == "cpu" or ON_ZEROGPU:
        return "cpu"
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cuda", *gpus] if gpus and torch.cuda.is_available() else []
    if torch.backends.mps.is_available():
        available.append("mps")
    available.append("cpu")
    if name == "auto":
        return available[0]
    if name not in available:
        raise InputError(f"This machine has no device {name!r}; choose one of auto, {', '.join(available)}.")
    return name
