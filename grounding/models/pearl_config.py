"""PEARL's settings. The defaults are the paper's for TVR."""

from dataclasses import dataclass
from typing import Literal

from grounding.models.layers import NetworkConfig


@dataclass(frozen=True, kw_only=True)
class PEARLConfig(NetworkConfig):
    width: int = 512
    """d_f, d_v and d_s"""
    kernel: int = 5
    """k"""
    blender_width: int = 128
    """d_h, which the paper leaves open."""

    encoder: Literal["transformer", "convolution"] = "transformer"
    encoder_layers: int = 1
    """Self-attention layers; or residual convolutions, each dilated twice as much as the last."""
    encoder_kernel: int = 3
    """Of those convolutions."""
    cross_branch: bool = True
    """Whether each branch's pre-encoder also sees the other branch."""
    position_embedding: bool = True

    filters: Literal["generated", "single", "pooled"] = "generated"
    """PEARL, PEARL-single or RL."""
    fusion: Literal["lstm", "dense", "add", "add_dense"] = "lstm"
    """PEARL, PEAR-Dense, PEAR-Add or PEAR-Add-Dense."""
    boundary_blur: float = 0.0
    """Spreads each label over neighbouring steps, by this share of its span's length. Ours."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("width blender_width", lambda width: width > 0 and width % 4 == 0, "a multiple of 4")
        self.require("kernel encoder_kernel", lambda kernel: kernel > 0, "above 0")


PRESETS = {
    "tvr": PEARLConfig(word_width=512, dropout=0.365),
    "tacos": PEARLConfig(width=192, word_width=192, kernel=13, dropout=0.36, encoder="convolution"),
    "charades": PEARLConfig(width=128, word_width=128, kernel=13, dropout=0.35, encoder="convolution"),
    "open": PEARLConfig(
        absolute=True,
        suggestions=3,
        width=32,
        word_width=16,
        kernel=3,
        blender_width=32,
        query_dropout=0.5,
        encoder="convolution",
        encoder_layers=5,
        position_embedding=False,
        boundary_blur=0.03,
    ),
}
