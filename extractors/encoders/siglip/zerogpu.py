"""SigLIP 2 on ZeroGPU: pictures go to a GPU while one is lent, and all else to the processor.

Importing this module loads the models, so it must come first, and on the main thread.
"""

import numpy as np

from extractors.runtime.zerogpu import Borrower, lender

# isort: split
from extractors.encoders.siglip.encoder import MODEL, Siglip
from extractors.encoders.siglip.torch_towers import TorchTowers
from extractors.encoders.towers import Towers

WORTH_A_GPU = ("image", "tokens")

# The same arithmetic on both sides, so that it does not matter which of them saw a picture.
ON_CPU = TorchTowers(MODEL.folder(), "cpu", "fp32")
LEND_GPU = lender(TorchTowers(MODEL.folder(), "cuda", "fp32").run)


class BorrowingTowers:
    def __init__(self) -> None:
        self._borrower = Borrower(LEND_GPU)

    def run(self, tower: str, rows: np.ndarray) -> np.ndarray:
        outputs: list[np.ndarray] = []
        while len(rest := rows[len(outputs) :]):
            on_gpu = self._borrower.try_gpu(tower, rest) if tower in WORTH_A_GPU else None
            outputs.extend(ON_CPU.run(tower, rest[:1]) if on_gpu is None else on_gpu)
        return np.stack(outputs)


class ZeroGpuSiglip(Siglip):
    def __init__(self, *, borrows: bool) -> None:
        super().__init__("cpu", precision="fp32")
        self._chosen: Towers = BorrowingTowers() if borrows else ON_CPU

    def _load_towers(self) -> Towers:
        return self._chosen
