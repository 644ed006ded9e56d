"""SigLIP 2's pooling head, made to attend to one region of a picture's patches at a time.

A region's embedding is nearly as good as that of a crop, for a four-hundredth of the work.
"""

from pathlib import Path

import numpy as np
from safetensors import safe_open

HEADS = 12
PREFIX = "vision_model.head."


class RegionPool:
    def __init__(self, weights: Path) -> None:
        with safe_open(weights, "np") as stored:
            names = [name for name in stored.keys() if name.startswith(PREFIX)]  # noqa: SIM118
            self._head = {name[len(PREFIX) :]: stored.get_tensor(name).astype(np.float32) for name in names}
        width = self._head["probe"].size
        to_query, to_key, self._to_value = self._head["attention.in_proj_weight"].reshape(3, HEADS, -1, width)
        query_bias, _, self._value_bias = self._head["attention.in_proj_bias"].reshape(3, HEADS, 1, -1)
        # The probe is the only query, so it folds into the keys' weights.
        query = (to_query @ self._head["probe"].ravel())[:, None] + query_bias
        self._to_score = (query @ to_key)[:, 0] / query.shape[-1] ** 0.5

    def __call__(self, tokens: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """One picture's (196, 768) patches, and (R, 196) weights -> (R, 768)."""
        scores = self._to_score @ tokens.T
        attention = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-80))[:, None] * regions
        attention /= attention.sum(axis=2, keepdims=True)
        values = attention @ tokens @ self._to_value.swapaxes(1, 2) + self._value_bias
        pooled = self._linear("attention.out_proj", np.hstack(list(values)))
        normal = (pooled - pooled.mean(axis=1, keepdims=True)) / np.sqrt(
            pooled.var(axis=1, keepdims=True) + 1e-6
        )
        hidden = self._linear(
            "mlp.fc1", normal * self._head["layernorm.weight"] + self._head["layernorm.bias"]
        )
        gelu = hidden / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * hidden * (1 + 0.044715 * hidden * hidden)))
        return pooled + self._linear("mlp.fc2", gelu)

    def _linear(self, layer: str, rows: np.ndarray) -> np.ndarray:
        return rows @ self._head[f"{layer}.weight"].T + self._head[f"{layer}.bias"]
