"""Arithmetic on embeddings."""

import numpy as np

SHORTEST = 1e-6
"""Below this length a vector is rounding error, which must not be magnified."""


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales the last axis to length 1. Zeros stay zeros."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), SHORTEST)
