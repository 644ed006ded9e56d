"""SmolVLM2's towers in torch: run as they are on GPUs and ARM, and converted for OpenVINO elsewhere."""

import json
import threading
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import LlamaModel, SmolVLMConfig, SmolVLMVisionTransformer

from extractors.encoders.smolvlm.release import SIDE
from extractors.encoders.towers import TORCH_NAMES
from extractors.encoders.weights import fill, mapped_tensor

YES, NO = 9230, 2838
"""The tokens " Yes" and " No"."""


class PictureTower(nn.Module):
    """Pictures (n, side, side, 3) from 0 to 255 -> (n, tokens, width), for the language model to read."""

    def __init__(self, vision: Any, projection: Tensor, group: int, side: int) -> None:
        super().__init__()
        self.patches, self.layers = vision.embeddings.patch_embedding, vision.encoder.layers
        self.norm, self.projection = vision.post_layernorm, nn.Buffer(projection)
        self.across, self.group = side // vision.config.patch_size, group
        # A smaller picture takes the nearest of the learned positions, as in the published model.
        learned = vision.embeddings.num_patches_per_side
        nearest = torch.arange(self.across) * learned // self.across
        places = (nearest[:, None] * learned + nearest).flatten()
        self.positions = nn.Buffer(vision.embeddings.position_embedding.weight[places])

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = self.patches(pictures.permute(0, 3, 1, 2) / 127.5 - 1).flatten(2).transpose(1, 2)
        tokens = tokens + self.positions
        for layer in self.layers:
            tokens = layer(tokens, None)
        # Each square of group x group patches becomes one token.
        squares = self.across // self.group
        tokens = self.norm(tokens).unflatten(1, (squares, self.group, squares, self.group)).transpose(2, 3)
        return nn.functional.linear(tokens.flatten(3).flatten(1, 2), self.projection)


class AnswerTower(nn.Module):
    """Token embeddings (n, L, width) -> (n, L): the logit of yes less that of no, as each one's next.

    The layers are the library's, but not their forward pass, whose masks and caches do not convert.
    """

    def __init__(self, text: Any, yes_less_no: Tensor) -> None:
        super().__init__()
        self.layers, self.norm, self.head = text.layers, text.norm, nn.Buffer(yes_less_no)
        self.head_width = width = text.config.head_dim
        self.repeats = text.config.num_attention_heads // text.config.num_key_value_heads
        speeds = text.config.rope_parameters["rope_theta"] ** -(torch.arange(0, width, 2) / width)
        angles = torch.arange(text.config.max_position_embeddings)[:, None] * speeds.repeat(2)
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())

    def forward(self, tokens: Tensor) -> Tensor:
        cos, sin = self.cos[: tokens.shape[1]], self.sin[: tokens.shape[1]]
        for layer in self.layers:
            tokens = tokens + self._attend(layer.self_attn, layer.input_layernorm(tokens), cos, sin)
            tokens = tokens + layer.mlp(layer.post_attention_layernorm(tokens))
        return (self.norm(tokens) * self.head).float().sum(-1)

    def _attend(self, attention: Any, tokens: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        query, key, value = (
            project(tokens).unflatten(-1, (project.out_features // self.head_width, -1)).transpose(1, 2)
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        half = self.head_width // 2
        query, key = (
            part * cos + torch.cat([-part[..., half:], part[..., :half]], -1) * sin for part in (query, key)
        )
        key, value = (
            part[:, :, None].repeat(1, 1, self.repeats, 1, 1).flatten(1, 2) for part in (key, value)
        )
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return attention.o_proj(mixed.transpose(1, 2).flatten(2))


def load_picture_tower(folder: Path, side: int) -> nn.Module:
    config = _config(folder)
    with torch.device("meta"):
        vision = SmolVLMVisionTransformer(config.vision_config)
    projection = torch.tensor(mapped_tensor(folder, "model.connector.modality_projection.proj.weight"))
    vision = fill(vision, folder, "model.vision_model.")
    return PictureTower(vision, projection, config.scale_factor, side).eval()


def load_answer_tower(folder: Path) -> nn.Module:
    with torch.device("meta"):
        text = LlamaModel(_config(folder).text_config)
    head = mapped_tensor(folder, "lm_head.weight")
    return AnswerTower(fill(text, folder, "model.text_model."), torch.tensor(head[YES] - head[NO])).eval()


def _config(folder: Path) -> Any:
    unused_token = {"pad_token_id": None}  # It lies outside the vocabulary, which causes a warning.
    return SmolVLMConfig(**json.loads((folder / "config.json").read_bytes()) | unused_token)


class TorchTowers:
    """Every row runs alone, so its result cannot depend on its batch."""

    def __init__(self, folder: Path, device: str, precision: str) -> None:
        self.device, self.dtype = device, getattr(torch, TORCH_NAMES[precision])
        towers = {"picture": load_picture_tower(folder, SIDE), "answer": load_answer_tower(folder)}
        self.towers = {name: tower.to(device, self.dtype) for name, tower in towers.items()}
        self._lock = threading.Lock()

    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        with self._lock, torch.inference_mode():
            batches = torch.tensor(rows).to(self.device).to(self.dtype).split(1)
            return torch.cat([self.towers[tower](batch) for batch in batches]).float().cpu().numpy()
