"""The order in which examples are seen, and how well a network does on them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from grounding.example import Example, collate
from grounding.models.network import Network
from grounding.spans import iou


def shuffled_batches(
    examples: Sequence[Example], size: int, length_pool: int, random: np.random.Generator
) -> Iterator[list[Example]]:
    order = random.permutation(len(examples)).tolist()
    for first in range(0, len(order), size * length_pool):
        pool = [examples[index] for index in order[first : first + size * length_pool]]
        pool.sort(key=lambda example: len(example.visual))
        for start in random.permutation(range(0, len(pool), size)):
            yield pool[start : start + size]


@torch.no_grad()
def top_ious(
    network: Network,
    examples: Sequence[Example],
    decode: Callable[[np.ndarray, int], list[tuple[int, int, float]]],
    batch_size: int,
) -> np.ndarray:
    """The IoU of each example's best span with its true one. Those that have none are left out."""
    device = next(network.parameters()).device
    network.eval()
    ious = []
    for first in range(0, len(examples), batch_size):
        group = [examples[index] for index in range(first, min(first + batch_size, len(examples)))]
        for example, scores in zip(group, network(collate(group, device)).spans.cpu().numpy(), strict=True):
            assert example.span is not None
            steps = len(example.visual)
            if not network.config.absolute or example.edges is None or example.windows is None:
                ious.append(iou(decode(scores[:steps, :steps], 1)[0][:2], example.span))
            elif np.diff(example.windows).any():
                start, last = np.unravel_index(scores.argmax(), scores.shape)
                ious.append(iou(example.edges[[start, last + 1]], example.windows).max())
    return np.array(ious)
