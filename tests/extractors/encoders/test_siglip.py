import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data
from transformers import SiglipModel

from extractors.encoders.siglip.encoder import MODEL, Siglip
from extractors.encoders.siglip.torch_towers import TorchTowers
from extractors.errors import InputError, ModelError

SENTENCES = ["A red motorcycle in a garage", "the surface of the moon", "a photograph of a retina"]


@pytest.fixture(scope="module")
def siglip():
    return Siglip()


@pytest.fixture(scope="module")
def pictures():
    """None of them is among the calibration pictures."""
    photos = [data.stereo_motorcycle()[0], data.moon(), data.retina()]
    return np.stack([Image.fromarray(photo).convert("RGB").resize((224, 224)) for photo in photos])


@pytest.fixture(scope="module")
def published(siglip, pictures):
    """What transformers' own model gives."""
    ids = [[*tokens, 1] + [0] * (63 - len(tokens)) for tokens in map(siglip.token_ids, SENTENCES)]
    with torch.inference_mode():
        pixels = torch.tensor(pictures).permute(0, 3, 1, 2) / 127.5 - 1
        output = SiglipModel.from_pretrained(MODEL.folder())(torch.tensor(ids), pixels)
    return output.image_embeds.numpy(), output.text_embeds.numpy()


def test_each_sentence_finds_its_picture(siglip, pictures):
    assert (siglip.embed_texts(SENTENCES) @ siglip.embed_images(pictures).T).argmax(1).tolist() == [0, 1, 2]


def test_the_default_towers_are_close_to_the_published_model(siglip, pictures, published):
    assert (siglip.embed_images(pictures) * published[0]).sum(1).min() > 0.96
    assert (siglip.embed_texts(SENTENCES) * published[1]).sum(1).min() > 0.999


def test_without_openvino_torch_gives_the_published_model(pictures, published, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    siglip = Siglip()
    assert siglip.settings["precision"] == "fp32"
    assert siglip.embed_images(pictures[:1]) == pytest.approx(published[0][:1], abs=1e-4)
    assert siglip.embed_texts(SENTENCES[:1]) == pytest.approx(published[1][:1], abs=1e-4)
    with pytest.raises(InputError, match="choose fp32"):
        Siglip(precision="int8")


def test_an_embedding_depends_on_neither_its_batch_nor_its_thread(siglip, pictures):
    with ThreadPoolExecutor(3) as threads:
        alone = np.concatenate(list(threads.map(siglip.embed_images, pictures[:, None])))
    assert np.array_equal(alone, siglip.embed_images(pictures))


def test_patches_show_where_the_thing_is(siglip, pictures):
    pair = np.concatenate([pictures[0, :, ::2], pictures[2, :, ::2]], axis=1)
    tokens, texts = siglip.tokens(pair[None]), siglip.embed_texts(SENTENCES)
    assert np.array_equal(siglip.pool(tokens), siglip.embed_images(pair[None]))
    left = np.arange(196) % 14 < 7
    whole, *halves = siglip.pool_regions(tokens[0], np.array([left | ~left, left, ~left], np.float32))
    assert whole @ siglip.pool(tokens)[0] > 0.999
    assert (halves @ texts.T).argmax(1).tolist() == [0, 2]


def test_values_that_are_not_numbers_are_refused(siglip, pictures, monkeypatch):
    monkeypatch.setattr(siglip, "_run", lambda tower, rows: np.full((len(rows), 768), np.nan))
    with pytest.raises(ModelError):
        siglip.embed_images(pictures)


def test_text_is_lowered_and_cut_to_what_the_model_reads(siglip):
    assert siglip.token_ids("A Dog jumps") == [235250, 5929, 36271]
    assert siglip.token_embeddings("dog " * 500).shape == (63, 768)
    assert np.isfinite(siglip.embed_texts(["", "\udc80 猫 🐈", "dog " * 500])).all()
    assert siglip.embed_texts([]).shape == (0, 768)


def test_a_prepared_model_loads_neither_torch_nor_telemetry(siglip):
    siglip.load()
    program = (
        "import sys; from extractors.encoders.siglip.encoder import Siglip; Siglip().load();"
        "print(*(name for name in ('torch', 'transformers', 'openvino_telemetry') if sys.modules.get(name)))"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[3], text=True
    )
    assert loaded.split() == ([] if siglip.precision == "int8" else ["torch", "transformers"])


def test_on_a_gpu_weights_and_pictures_go_to_the_device_in_half_precision(pictures):
    """The meta device stands in for CUDA and MPS: like them, it refuses to mix with the CPU's tensors."""
    towers = TorchTowers(MODEL.folder(), "meta", "fp16")
    outputs = []
    for tower, rows in [("image", pictures), ("text", np.zeros((1, 64, 768), np.float32))]:
        towers.towers[tower].register_forward_hook(lambda *call: outputs.append(call[2]))
        with pytest.raises(NotImplementedError, match="meta tensor"):  # It has no values to copy back.
            towers.run(tower, rows)
    assert [(output.device.type, output.dtype) for output in outputs] == [("meta", torch.float16)] * 2


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory")]
)
def test_running_out_of_memory_shrinks_the_batch(error):
    def cramped(batch):
        if len(batch) > 4:
            raise error
        return batch * 2

    towers = TorchTowers(MODEL.folder(), "cpu", "fp32")
    towers.towers["image"], towers.batches["image"] = cramped, 16
    assert towers.run("image", np.arange(10.0)[:, None])[:, 0].tolist() == list(range(0, 20, 2))
    assert towers.batches["image"] == 4
