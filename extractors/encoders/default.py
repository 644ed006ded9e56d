"""The one place that says which picture encoder is used."""

from extractors.encoders.picture import PictureEncoder
from extractors.encoders.siglip.encoder import MODEL, Siglip
from extractors.encoders.towers import Precision
from extractors.progress import Progress, silent

PICTURE_MODEL = MODEL


def picture_encoder(
    device: str = "cpu", progress: Progress = silent, *, precision: Precision | None = None
) -> PictureEncoder:
    """`device` is one that `choose_device` gave. The precision is by default the fastest there."""
    return Siglip(device, progress, precision=precision)


def zerogpu_picture_encoder(*, borrows: bool) -> PictureEncoder:
    """With `borrows`, it spends the quota of the visitor in whose request it is made.

    The first call loads the model, and must come before torch is imported, on the main thread.
    """
    from extractors.encoders.siglip.zerogpu import ZeroGpuSiglip

    return ZeroGpuSiglip(borrows=borrows)
