"""Each model at its true size with random weights, as a folder for SCRUBLESS_MODELS."""

import io
import json
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import torchvision
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from torch import nn

from extractors.encoders import sentences
from extractors.encoders.default import PICTURE_MODEL
from extractors.encoders.smolvlm.release import MODEL as CHECKER_MODEL
from extractors.features import bert, resnet
from extractors.features.i3d import InceptionI3D

WHISPER = "whisper-base"
SENTENCES = [
    "a cat",
    "a cup of coffee on a saucer",
    "a rocket waits on the launch pad at night",
    "she explains what it costs to leave the car there for a whole day",
]
"""The drawn tokenizers know only these."""


def draw_models(root: Path) -> None:
    """Those that otherwise come from the Hub."""
    torch.manual_seed(0)
    for draw in (_siglip, _checker, _sentences, _bert, _resnet, _whisper):
        draw(root)


def _siglip(root: Path) -> None:
    config = transformers.SiglipConfig(text_config={"vocab_size": 256_000})
    _write_pieces(_save(transformers.SiglipModel(config), root / PICTURE_MODEL.name) / "tokenizer.model")


def _checker(root: Path) -> None:
    vision = {"hidden_size": 768, "num_attention_heads": 12, "image_size": 512, "patch_size": 16}
    text = {
        "model_type": "llama",
        "hidden_size": 960,
        "intermediate_size": 2560,
        "num_hidden_layers": 32,
        "num_attention_heads": 15,
        "num_key_value_heads": 5,
        "vocab_size": 49_280,
    }
    settings: dict[str, Any] = {
        "vision_config": vision,
        "text_config": text,
        "scale_factor": 4,
        "pad_token_id": None,
    }
    config = transformers.SmolVLMConfig(**settings, tie_word_embeddings=False)
    _write_tokenizer(_save(transformers.SmolVLMForConditionalGeneration(config), root / CHECKER_MODEL.name))


def _sentences(root: Path) -> None:
    settings: dict[str, Any] = {"vocab_size": 250_037, "hidden_size": 384, "intermediate_size": 1536}
    folder = _save(transformers.BertModel(transformers.BertConfig(**settings)), root / sentences.MODEL.name)
    _write_tokenizer(folder)
    _write_pieces(folder / "sentencepiece.bpe.model")
    modules = [
        {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for index, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
    ]
    _write_json(folder / "modules.json", modules)
    _write_json(folder / "sentence_bert_config.json", {"max_seq_length": sentences.MAX_TOKENS})
    pooling = {"word_embedding_dimension": sentences.WIDTH, "pooling_mode_mean_tokens": True}
    _write_json(folder / "1_Pooling" / "config.json", pooling)


def _bert(root: Path) -> None:
    _write_tokenizer(
        _save(transformers.BertModel(transformers.BertConfig()), root / bert.MODELS["bert"].name)
    )


def _resnet(root: Path) -> None:
    (folder := root / resnet.MODELS["resnet50"].name).mkdir()
    save_file(torchvision.models.resnet50().state_dict(), folder / resnet.FILE)


def draw_i3d(path: Path) -> Path:
    torch.manual_seed(0)
    network = InceptionI3D()
    for layer in network.modules():
        if isinstance(layer, nn.Conv3d):  # Torch's default would let the picture fade out.
            nn.init.kaiming_normal_(layer.weight)
    torch.save(network.state_dict(), path)
    return path


def _whisper(root: Path) -> None:
    sizes: dict[str, Any] = {
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}.items()
    }
    config = transformers.WhisperConfig(
        d_model=512, decoder_start_token_id=50258, eos_token_id=50257, **sizes
    )
    folder = _save(transformers.WhisperForConditionalGeneration(config), root / WHISPER)
    generation = {
        "decoder_start_token_id": 50258,
        "eos_token_id": 50257,
        "pad_token_id": 50257,
        "no_timestamps_token_id": 50363,
        "is_multilingual": True,
        "lang_to_id": {"<|en|>": 50259, "<|zh|>": 50260, "<|de|>": 50261, "<|es|>": 50262},
        "task_to_id": {"transcribe": 50359},
    }
    _write_json(folder / "generation_config.json", generation)


def _save(model: Any, folder: Path) -> Path:
    model.save_pretrained(folder)
    return folder


def _write_tokenizer(folder: Path) -> None:
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(" ".join(SENTENCES).split()))]
    tokenizer = Tokenizer(models.WordLevel({token: index for index, token in enumerate(tokens)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    _write_json(
        folder / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"}
    )


def _write_pieces(path: Path) -> None:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES), model_writer=model, model_type="char", minloglevel=2
    )
    path.write_bytes(model.getvalue())


def _write_json(path: Path, value: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))
