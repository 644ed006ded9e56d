"""One query with its video's features, and how several become a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from grounding.models.network import Batch


@dataclass(frozen=True)
class Example:
    """A row of `Batch`, which documents the fields, with no padding."""

    visual: np.ndarray
    tokens: np.ndarray
    words: np.ndarray
    subtitles: np.ndarray | None = None
    span: tuple[float, float] | None = None
    edges: np.ndarray | None = None
    windows: np.ndarray | None = None
    present: bool = True


def collate(examples: Sequence[Example], device: torch.device | str = "cpu") -> Batch:
    def padded(field: str, dtype: torch.dtype = torch.float32) -> Tensor:
        rows = [torch.tensor(getattr(example, field), dtype=dtype) for example in examples]
        return pad_sequence(rows, batch_first=True).to(device)

    first = examples[0]
    return Batch(
        visual=padded("visual"),
        steps=torch.tensor([len(example.visual) for example in examples], device=device),
        tokens=padded("tokens"),
        words=padded("words", torch.long),
        token_counts=torch.tensor([len(example.tokens) for example in examples], device=device),
        subtitles=None if first.subtitles is None else padded("subtitles"),
        spans=None if first.span is None else padded("span"),
        edges=None if first.edges is None else padded("edges"),
        windows=None if first.windows is None else padded("windows"),
        present=torch.tensor([float(example.present) for example in examples], device=device),
    )
