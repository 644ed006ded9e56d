import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

from extractors.encoders import sentences as module
from extractors.encoders.sentences import Sentences

LINES = ["The train leaves at noon.", "Поезд отходит в полдень.", "火车中午出发。", "I like soup 🦖", ""]


@pytest.fixture
def sentences(finder):
    return finder.encoders.sentences


def test_a_query_embeds_as_sentence_transformers_embeds_the_same_line(sentences):
    queries = np.stack([sentences.embed_query(line) for line in LINES])
    assert (sentences.embed_lines(LINES) * queries).sum(axis=1).min() > 0.999


def test_translations_are_nearer_than_other_sentences(sentences):
    english, russian, chinese, soup, _ = sentences.embed_lines(LINES)
    assert min(english @ russian, english @ chinese) > english @ soup + 0.5


def test_captions_in_capitals_embed_as_in_small_letters(sentences):
    loud, quiet = sentences.embed_lines(["THE TRAIN LEAVES AT NOON.", "the train leaves at noon."])
    assert loud @ quiet > 0.999


def test_stopped_work_resumes_and_finished_work_loads_no_model(sentences, monkeypatch):
    monkeypatch.setattr(module, "LINES_PER_CHUNK", 2)
    lines, encode, encoded = [f"Line number {n}." for n in range(5)], sentences._encode, []

    cancelled = threading.Event()

    def encode_and_cancel(chunk):
        encoded.append(chunk)
        cancelled.set()
        return encode(chunk)

    monkeypatch.setattr(sentences, "_encode", encode_and_cancel)
    with pytest.raises(CancelledError):
        sentences.embed_lines(lines, cancelled)
    assert encoded == [lines[:2]]
    embeddings = sentences.embed_lines(lines)
    assert encoded == [lines[:2], lines[2:4], lines[4:]]

    later = Sentences(sentences.device)
    assert np.array_equal(later.embed_lines(lines), embeddings)
    assert "_sentence_transformer" not in vars(later)


def test_running_out_of_memory_shrinks_the_batch(sentences, monkeypatch):
    model = sentences._sentence_transformer
    encode = model.encode

    def small_gpu(lines, batch_size, **options):
        if batch_size > 4:
            raise RuntimeError("CUDA out of memory.")
        return encode(lines, batch_size=batch_size, **options)

    monkeypatch.setattr(model, "encode", small_gpu)
    monkeypatch.setattr(sentences, "_batch_size", 32)
    assert (
        sentences.embed_lines(["Never embedded before."])[0] @ sentences.embed_query("Never embedded before.")
        > 0.999
    )
