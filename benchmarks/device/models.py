"""Each model as the program runs it, on fixed input."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.device.drawn import SENTENCES
from extractors.encoders.default import picture_encoder
from extractors.encoders.sentences import Sentences
from extractors.encoders.smolvlm.model import SmolVlm
from extractors.encoders.smolvlm.release import SIDE
from extractors.encoders.towers import Precision
from extractors.features.bert import Bert
from extractors.features.i3d import I3D
from extractors.features.resnet import ResNet
from extractors.pictures.mosaics import embed_roughly
from extractors.progress import silent
from extractors.text.speech.engines import TorchEngine
from grounding.checkpoint import Checkpoint
from grounding.example import Example, collate

Run = Callable[[], np.ndarray]
PHOTOGRAPHS = Path(__file__).parents[2] / "extractors/encoders/int8/calibration.jpg"


def photographs(count: int, side: int) -> np.ndarray:
    strip = Image.open(PHOTOGRAPHS)
    resized = strip.resize((side, strip.height // strip.width * side))
    return np.resize(np.asarray(resized), (count, side, side, 3))


def floats(device: str) -> Precision:
    return "fp32" if device == "cpu" else "fp16"


def pictures(device: str) -> Run:
    encoder = picture_encoder(device, precision=floats(device))
    given = photographs(32, encoder.side)
    return lambda: encoder.embed_images(given)


def mosaics(device: str) -> Run:
    encoder = picture_encoder(device, precision=floats(device))
    given = photographs(64, encoder.side)
    return lambda: embed_roughly(encoder, given)


def queries(device: str) -> Run:
    encoder = picture_encoder(device, precision=floats(device))
    return lambda: encoder.embed_texts(SENTENCES)


def checker(device: str) -> Run:
    model, frames = SmolVlm(device, floats(device), silent), photographs(4, SIDE)

    def run() -> np.ndarray:
        model._remembered_tokens.cache_clear()
        return np.array(
            [model.answer(frame[None], text) for frame, text in zip(frames, SENTENCES, strict=True)]
        )

    return run


def lines(device: str) -> Run:
    encoder = Sentences(device)
    return lambda: encoder._encode(SENTENCES * 128)  # Past the cache.


def speech(weights: Path, device: str) -> Run:
    engine = TorchEngine(weights, device)
    spectrogram = np.random.default_rng(0).normal(0, 0.5, (1, 80, 3000)).astype(np.float32)

    def run() -> np.ndarray:
        languages = engine.hear(spectrogram)
        return np.array([*languages.values(), engine.write("<|en|>").log_probability])

    return run


def resnet(device: str) -> Run:
    return partial(ResNet("resnet50", None, device).embed, photographs(32, 224)[:, None])


def i3d(weights: Path, device: str) -> Run:
    return partial(I3D("i3d", weights, device).embed, photographs(32, 224).reshape(2, 16, 224, 224, 3))


def bert(device: str) -> Run:
    extractor = Bert("bert", None, device)
    return lambda: np.concatenate(extractor.embed(SENTENCES * 16))


def shipped(name: str, device: str) -> Run:
    """Its real weights, on 16 windows of random evidence."""
    network, rng, steps = Checkpoint.load(name).network.to(device), np.random.default_rng(0), 56
    config = network.config

    def example() -> Example:
        seen, said = (
            rng.normal(0, 0.5, (steps, width)) for width in (config.visual_width, config.subtitle_width)
        )
        tokens, edges = rng.normal(size=(6, config.token_width)), np.arange(steps + 1.0)
        return Example(seen, tokens, np.zeros(6, int), said if said.size else None, edges=edges)

    examples = [example() for _ in range(16)]

    @torch.inference_mode()
    def run() -> np.ndarray:
        return network(collate(examples, device)).spans.cpu().numpy()

    return run


def every_model(whisper: Path, i3d_weights: Path) -> dict[str, Callable[[str], Run]]:
    return {
        "picture encoder, 32 pictures": pictures,
        "the same, 64 in mosaics": mosaics,
        "the same, 4 queries": queries,
        "checker, 4 looks": checker,
        "sentence encoder, 512 lines": lines,
        "Whisper base, 30 s": partial(speech, whisper),
        "ResNet-50, 32 frames": resnet,
        "I3D, 2 samples": partial(i3d, i3d_weights),
        "BERT, 64 sentences": bert,
        "GMU, 16 windows": partial(shipped, "gmu"),
        "PEARL, 16 windows": partial(shipped, "pearl"),
    }
