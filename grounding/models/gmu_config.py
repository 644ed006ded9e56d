"""GMU's settings. The defaults are the paper's; its symbols are in the notes."""

from dataclasses import dataclass
from typing import Literal

from grounding.models.layers import NetworkConfig

Level = Literal["moment", "clip", "fusion"]


@dataclass(frozen=True, kw_only=True)
class GMUConfig(NetworkConfig):
    steps: int = 64
    """T"""
    width: int = 512
    """d"""
    position_embedding: bool = True
    levels: Level = "fusion"
    """Which predictors exist: one of them, or both."""
    answer_with: Level = "fusion"
    """Which map answers when both exist: GMU-M, GMU-C or GMU-F."""
    sharpness: float = 1.0
    """The power that map is raised to, for decoders that read it as a distribution. Ours."""
    shared_encoders: bool = True
    """SE"""
    generation_guided: bool = True
    """GG. Without it, the query itself stands where the generated features would."""

    local_layers: int = 3
    """n_l"""
    local_kernel: int = 1
    local_dilation: int = 1
    """Layer i is dilated by this to the power i. Ours."""
    global_layers: int = 2
    """n_g"""
    match_attended: bool = False
    """Look for boundaries in V_f + f_o, which has seen its neighbours, and not in V_f alone. Ours."""

    proposals: Literal["dense", "max_pool", "stacked_conv"] = "dense"
    """DPGM, or one of 2D-TAN's sparse maps (MP, SC)."""
    samples: int = 4
    """N"""
    clip_width: int | None = None
    """Narrows the clip level, where nearly all the arithmetic is. Ours."""
    early_layers: int = 8
    """kappa_e"""
    early_kernel: int = 5
    late_layers: int = 9
    """kappa_l, counting the last, 1 x 1 layer."""
    late_kernel: int = 5

    boundary_weight: float = 1.0
    """Of L_BL."""
    masked_word_weight: float = 1.0
    """Of L_CE. At 0, no word is masked."""
    attention_weight: float = 1.0
    """Of L_TAG."""
    clip_weight: float = 1.0
    """Of L_BCE."""
    late_clip_weight: float = 0.001
    late_after: int | None = 9
    """upsilon: the number of epochs after which L_BCE has its late weight."""
    min_iou: float = 0.5
    """o_min"""
    max_iou: float = 1.0
    """o_max"""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("width", lambda width: width > 0 and width % 2 == 0, "even and above 0")
        self.require("local_kernel early_kernel late_kernel", lambda kernel: kernel % 2 == 1, "odd")
        self.require("samples local_dilation late_layers sharpness", lambda value: value > 0, "above 0")
        self.require("steps", lambda steps: 2 <= steps <= 256, "from 2 to 256")
        self.require("min_iou", lambda iou: iou < self.max_iou, "below max_iou")
        self.require("levels", lambda levels: levels == "fusion" or not self.absolute, "fusion, if absolute")


PRESETS = {
    "paper": GMUConfig(),
    "open": GMUConfig(
        absolute=True,
        suggestions=3,
        steps=56,
        width=48,
        word_width=16,
        query_dropout=0.7,
        position_embedding=False,
        local_layers=2,
        local_kernel=3,
        local_dilation=2,
        global_layers=1,
        match_attended=True,
        samples=2,
        clip_width=8,
        early_layers=1,
        early_kernel=1,
        late_layers=2,
        late_kernel=1,
    ),
}
