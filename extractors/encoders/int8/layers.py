"""Rewrites a vision transformer's linear layers so that OpenVINO runs them in 8-bit integers.

Plain rounding ruins such a network, because a few channels are hundreds of times larger than the rest. So the
wildest neurons of each MLP stay in floating point, and elsewhere each channel is centred and hands part of
its range to the weights (SmoothQuant, Xiao et al. 2023).

A processor without VNNI is `narrow`: it adds products in 16 bits, which overflows unless the weights give up
a bit. There OpenVINO's integer matrix product is no faster than floats, but its 1 x 1 convolution is.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn

FLOAT_NEURONS = 32
SMOOTHING = {"after_norm": 0.75, "after_attention": 0.5, "after_gelu": 0.5}
HEADROOM = 1.1

Ranges = dict[nn.Module, tuple[Tensor, Tensor]]
"""For each linear layer, the lowest and the highest value that each input channel took."""


class Int8Linear(nn.Module):
    """Rounds as int8 does while computing in floats; OpenVINO swaps that pattern for integer kernels."""

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor,
        low: Tensor,
        high: Tensor,
        smoothing: float,
        narrow: bool,
        centred: bool = True,
    ) -> None:
        super().__init__()
        self.narrow = narrow
        centre = (low + high) / 2 * centred
        reach = torch.maximum(high - centre, centre - low)
        reach = reach.clamp(min=float(reach.median()) * (0.1 if centred else 1))
        spread = reach**smoothing / weight.abs().amax(0).clamp(min=1e-6) ** (1 - smoothing)
        lowest, highest = (
            float(end) * HEADROOM
            for end in (((low - centre) / spread).min(), ((high - centre) / spread).max())
        )
        self.step = (highest - lowest) / 255
        self.zero = round(-lowest / self.step)
        self.gain, self.offset = nn.Buffer(1 / spread), nn.Buffer(-centre / spread) if centred else None

        smoothed = weight * spread
        scales = smoothed.abs().amax(1, keepdim=True).clamp(min=1e-8) / (63 if narrow else 127)
        self.scales = nn.Buffer(scales)
        self.weight = nn.Buffer((smoothed / scales).round().to(torch.int8))
        self.bias = nn.Buffer(bias + weight @ centre)

    def forward(self, values: Tensor) -> Tensor:
        values = values * self.gain
        if self.offset is not None:
            values = values + self.offset
        weight = self.weight.float() * self.scales
        if not self.narrow:
            return nn.functional.linear(self._round(values), weight, self.bias)
        row = self._round(values[:, None].permute(0, 3, 1, 2))
        return nn.functional.conv2d(row, weight[..., None, None], self.bias).permute(0, 2, 3, 1)[:, 0]

    def _round(self, values: Tensor) -> Tensor:
        return torch.fake_quantize_per_tensor_affine(values, self.step, self.zero, 0, 255)


class Int8Attention(nn.Module):
    """The projections are integer; the attention itself stays in floating point."""

    def __init__(self, attention: Any, ranges: Ranges, narrow: bool) -> None:
        super().__init__()
        inward = [attention.q_proj, attention.k_proj, attention.v_proj]
        weight, bias = torch.cat([part.weight for part in inward]), torch.cat([part.bias for part in inward])
        outward = attention.out_proj
        self.heads = attention.num_heads
        self.inward = Int8Linear(weight, bias, *ranges[inward[0]], SMOOTHING["after_norm"], narrow)
        self.outward = Int8Linear(
            outward.weight, outward.bias, *ranges[outward], SMOOTHING["after_attention"], narrow, False
        )

    def forward(self, hidden_states: Tensor, **_: object) -> tuple[Tensor, None]:
        parts = self.inward(hidden_states).chunk(3, dim=-1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value)
        return self.outward(mixed.transpose(1, 2).flatten(2)), None


class Int8Mlp(nn.Module):
    def __init__(self, mlp: Any, ranges: Ranges, narrow: bool) -> None:
        super().__init__()
        up, down = mlp.fc1, mlp.fc2
        low, high = ranges[down]
        order = high.argsort(descending=True, stable=True)
        wild = order[:FLOAT_NEURONS]
        tame = torch.ones_like(high).index_fill(0, wild, 0)  # Zeroed, not removed: kernels like round sizes.
        self.up = Int8Linear(
            up.weight * tame[:, None], up.bias * tame, *ranges[up], SMOOTHING["after_norm"], narrow
        )
        self.down = Int8Linear(
            down.weight, down.bias, low * tame, high * tame, SMOOTHING["after_gelu"], narrow, False
        )
        self.wild_up, self.wild_bias = nn.Buffer(up.weight[wild]), nn.Buffer(up.bias[wild])
        self.wild_down = nn.Buffer(down.weight[:, wild])
        self.gelu = nn.GELU("tanh")

    def forward(self, tokens: Tensor) -> Tensor:
        wild = self.gelu(nn.functional.linear(tokens, self.wild_up, self.wild_bias))
        return self.down(self.gelu(self.up(tokens))) + nn.functional.linear(wild, self.wild_down)


class LargestProducts(nn.Module):
    """(1, 64, h, w) ones -> ones, by way of the largest 8-bit products; halves where those overflow."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.full((64, 64, 1, 1), 127, dtype=torch.int8))

    def forward(self, ones: Tensor) -> Tensor:
        rounded = torch.fake_quantize_per_tensor_affine(ones, 1 / 255, 0, 0, 255)
        return nn.functional.conv2d(rounded, self.weight.float() * (1 / 127 / 64))


def watch_ranges(tower: nn.Module) -> Ranges:
    """Gives ranges that widen with every picture that then passes through the tower."""
    ranges: Ranges = {}

    def widen(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        low, high = inputs[0].flatten(0, -2).aminmax(dim=0)
        lowest, highest = ranges.get(layer, (low, high))
        ranges[layer] = (torch.minimum(low, lowest), torch.maximum(high, highest))

    for layer in tower.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(widen)
    return ranges


def quantize(tower: Any, ranges: Ranges, narrow: bool) -> nn.Module:
    tower, ranges = copy.deepcopy((tower, ranges))
    for layer in tower.layers:
        layer.self_attn = Int8Attention(layer.self_attn, ranges, narrow)
        layer.mlp = Int8Mlp(layer.mlp, ranges, narrow)
    return tower
