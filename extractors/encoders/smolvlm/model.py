"""SmolVLM2 as something that answers a yes-or-no question about pictures."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from extractors.encoders.smolvlm.release import MODEL, RECIPE, SIDE
from extractors.encoders.towers import Precision, Towers
from extractors.encoders.weights import mapped_tensor
from extractors.progress import Progress

REMEMBERED_PICTURES = 64
"""A picture's tokens are most of the work, and serve any question."""
USUAL_TOKENS = 76
"""Room for a picture and a query of a dozen words. Each length is compiled, so longer ones double it."""


class SmolVlm:
    """Making one downloads and prepares the model. Safe to share between threads."""

    def __init__(self, device: str, precision: Precision, progress: Progress) -> None:
        folder = MODEL.folder(progress)
        self._towers = _load_towers(folder, device, precision, progress)
        self._table = mapped_tensor(folder, "model.text_model.embed_tokens.weight")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._user, self._before_picture, self._after_picture, self._assistant = (
            self._embed(part)
            for part in (
                "<|im_start|>User:",
                "<fake_token_around_image><global-img>",
                "<fake_token_around_image>",
                "<end_of_utterance>\nAssistant:",
            )
        )
        self._tokenizer.encode_special_tokens = True  # From here on, such marks are only text.
        self._remembered_tokens = lru_cache(REMEMBERED_PICTURES)(self._picture_tokens)

    def answer(self, pictures: np.ndarray, question: str) -> float:
        """The logit of yes less that of no, for (n, side, side, 3) RGB uint8 pictures."""
        seen = [self._remembered_tokens(picture.tobytes()) for picture in pictures]
        shown = [part for tokens in seen for part in (self._before_picture, tokens, self._after_picture)]
        conversation = np.concatenate([self._user, *shown, self._embed(question), self._assistant])
        length = len(conversation)
        room = USUAL_TOKENS * 2 ** max(math.ceil(math.log2(length / USUAL_TOKENS)), 0)
        padded = np.pad(conversation, [(0, room - length), (0, 0)])
        return float(self._towers.run("answer", padded[None])[0, length - 1])

    def _picture_tokens(self, pixels: bytes) -> np.ndarray:
        return self._towers.run("picture", np.frombuffer(pixels, np.uint8).reshape(1, SIDE, SIDE, 3))[0]

    def _embed(self, text: str) -> np.ndarray:
        return np.asarray(self._table[self._tokenizer.encode(text, add_special_tokens=False).ids])


def _load_towers(folder: Path, device: str, precision: Precision, progress: Progress) -> Towers:
    if precision == "int8":
        from extractors.encoders.smolvlm.openvino_towers import SmolVlmTowers

        return SmolVlmTowers(folder, f"{MODEL.identity()} {RECIPE}", progress)
    from extractors.encoders.smolvlm.torch_towers import TorchTowers

    return TorchTowers(folder, device, precision)
