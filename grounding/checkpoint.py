"""A trained network, and all that is needed to feed it, in one safetensors file. No pickle."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from extractors.errors import InputError, ModelError
from extractors.files import write_atomically
from grounding.models.network import Network
from grounding.networks import NETWORKS, build_network, model_name

FORMAT = 2
SHIPPED = Path(__file__).with_name("checkpoints")


def checkpoint_path(model: str | Path) -> Path:
    """The file behind "gmu", "pearl", a training run's folder or a file's own path."""
    if model in NETWORKS:
        return SHIPPED / f"{model}.safetensors"
    path = Path(model).expanduser()
    return path / "model.safetensors" if path.is_dir() else path


@dataclass
class Checkpoint:
    network: Network
    pipeline: dict[str, Any]
    """How the network's input is made. Plain JSON, whose "kind" names the pipeline."""
    vocabulary: list[str] = field(default_factory=list)
    """Entry 0 stands for every word outside it."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """Whatever else the pipeline needs."""
    training: dict[str, Any] = field(default_factory=dict)
    """For the record: the optimizer's settings, the epoch that was kept and its validation scores."""

    def save(self, path: Path | str) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        tensors |= {f"arrays/{name}": torch.tensor(array.copy()) for name, array in self.arrays.items()}
        header = {
            "format": FORMAT,
            "model": model_name(self.network),
            "network": asdict(self.network.config),
            "pipeline": self.pipeline,
            "vocabulary": self.vocabulary,
            "training": self.training,
        }
        # Copied, because an LSTM's weights share their memory on a GPU.
        tensors = {name: tensor.cpu().clone().contiguous() for name, tensor in tensors.items()}
        write_atomically(path, save(tensors, {"scrubless": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path | str, **overrides: Any) -> "Checkpoint":
        """Ready to answer, on the CPU. `overrides` change network settings, as in `use_query=False`."""
        path = checkpoint_path(path)
        if not path.is_file():
            raise ModelError(
                f"There is no checkpoint {path}; name gmu, pearl or what `scrubless train` wrote."
            )
        try:
            with safe_open(path, "pt") as file:
                header = json.loads((file.metadata() or {})["scrubless"])
                if header["format"] > FORMAT:
                    raise ModelError(f"{path} was written by a newer Scrubless; upgrade to use it.")
                weights, arrays = (_tensors_under(prefix, file) for prefix in ("network/", "arrays/"))
            with torch.random.fork_rng(devices=[]):
                network = build_network(header["model"], header["network"] | overrides)
            network.load_state_dict(weights)
            arrays = {name: tensor.numpy() for name, tensor in arrays.items()}
            return cls(network.eval(), header["pipeline"], header["vocabulary"], arrays, header["training"])
        except (SafetensorError, InputError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"{path} is damaged or not a Scrubless checkpoint; use a file that `scrubless train` wrote."
            ) from error


def _tensors_under(prefix: str, file: Any) -> dict[str, Any]:
    names = file.keys()
    return {name.removeprefix(prefix): file.get_tensor(name) for name in names if name.startswith(prefix)}
