"""SigLIP 2's towers in torch: run as they are on GPUs and ARM, and converted for OpenVINO elsewhere."""

import json
import threading
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import SiglipTextModel, SiglipVisionModel

from extractors.encoders.towers import TORCH_NAMES
from extractors.encoders.weights import fill
from extractors.runtime.batch_size import with_largest_batch

GPU_BATCHES = {"image": 16, "tokens": 16, "text": 4, "pool": 16}


class TokenTower(nn.Module):
    """Pictures (n, 224, 224, 3) from 0 to 255 -> the last layer's patch tokens (n, 196, 768)."""

    def __init__(self, vision: SiglipVisionModel) -> None:
        super().__init__()
        self.patches, self.layers, self.norm = vision.embeddings, vision.encoder.layers, vision.post_layernorm

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = self.patches(pictures.permute(0, 3, 1, 2) / 127.5 - 1)
        for layer in self.layers:
            tokens = layer(tokens, None)
        return self.norm(tokens)


class TextTower(nn.Module):
    """Token embeddings (n, 64, 768) -> (n, 768). The table that they come from stays on disk."""

    def __init__(self, text: SiglipTextModel) -> None:
        super().__init__()
        self.positions = text.embeddings.position_embedding.weight
        self.layers, self.norm, self.head = text.encoder.layers, text.final_layer_norm, text.head

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.positions
        for layer in self.layers:
            tokens = layer(tokens, None)
        return self.head(self.norm(tokens[:, -1]))


def load_image_towers(folder: Path) -> tuple[nn.Module, nn.Module]:
    """The tower that makes patch tokens, and the head that pools (n, 196, 768) of them into (n, 768)."""
    vision = _load(SiglipVisionModel, folder, "vision")
    vision.embeddings.position_ids = torch.arange(vision.embeddings.num_positions)[None]
    return TokenTower(vision).eval(), vision.head.eval()


def load_text_tower(folder: Path) -> nn.Module:
    return TextTower(_load(SiglipTextModel, folder, "text")).eval()


def _load(model_class: Any, folder: Path, tower: str) -> Any:
    """Unlike from_pretrained, this never touches the 786 MB table of tokens."""
    settings = json.loads((folder / "config.json").read_bytes())[f"{tower}_config"]
    unused_tokens = {"bos_token_id": None, "eos_token_id": None}  # Their defaults cause warnings.
    with torch.device("meta"):
        model = model_class(model_class.config_class(**settings | unused_tokens))
    model = getattr(model, f"{tower}_model", model)  # Early releases of transformers 5 nest it.
    return fill(model, folder, f"{tower}_model.")


class TorchTowers:
    def __init__(self, folder: Path, device: str, precision: str) -> None:
        self.device = device
        self.dtype = getattr(torch, TORCH_NAMES[precision])
        tokens, pool = load_image_towers(folder)
        towers = {
            "image": nn.Sequential(tokens, pool),
            "tokens": tokens,
            "pool": pool,
            "text": load_text_tower(folder),
        }
        self.towers = {name: tower.to(device, self.dtype) for name, tower in towers.items()}
        self.batches = dict.fromkeys(towers, 1) if device == "cpu" else dict(GPU_BATCHES)
        self._lock = threading.Lock()

    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        outputs: list[np.ndarray] = []
        while len(outputs) < len(rows):
            run_next = partial(self._run_batch, tower, rows[len(outputs) :])
            with self._lock:
                batch, self.batches[tower] = with_largest_batch(run_next, self.batches[tower])
            outputs.extend(batch)
        return np.stack(outputs)

    def _run_batch(self, tower: str, rows: np.ndarray, size: int) -> np.ndarray:
        """The first rows, padded to `size`: kernels, and so their rounding, change with a batch's shape."""
        batch = torch.from_numpy(np.resize(rows[:size], (size, *rows.shape[1:])))
        with torch.inference_mode():
            output = self.towers[tower](batch.to(self.device).to(self.dtype))
        return output[: len(rows)].float().cpu().numpy()
