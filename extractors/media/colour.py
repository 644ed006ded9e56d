"""HDR pictures as an ordinary screen would show them. Left alone they look grey and washed out."""

import numpy as np

PQ, HLG = 16, 18
"""The transfer functions' numbers in ITU-T H.273."""
REFERENCE_WHITE_NITS = 203
KNEE = 0.7
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def to_standard_range(picture: np.ndarray, transfer: int) -> np.ndarray:
    """Takes and gives RGB uint8."""
    if transfer not in (PQ, HLG):
        return picture
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    nits = _pq_nits(signal) if transfer == PQ else _hlg_nits(signal)
    light = np.maximum((nits / REFERENCE_WHITE_NITS)[picture] @ BT2020_TO_BT709.T, 0)
    excess = np.maximum(light - KNEE, 0)
    rolled_off = light - excess + (1 - KNEE) * excess / (excess + 1 - KNEE)
    return (255 * rolled_off ** (1 / 2.4)).round().astype(np.uint8)


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, table 4."""
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, table 5, for a screen of 1,000 nits, with the system gamma applied to each channel."""
    scene = np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    return 1000 * scene**1.2
