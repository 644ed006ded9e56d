"""The contract that every picture encoder keeps, and that its callers rely on nothing else."""

import re
from pathlib import Path

import numpy as np
import pytest

import extractors
from extractors.encoders.default import picture_encoder
from extractors.encoders.picture import squares
from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from grounding.query import Query
from grounding.search.regions import locate
from tests.tiny_encoder import COLOURS, TinyEncoder
from tests.videos import write_video

ROOT = Path(extractors.__file__).parents[1]
SENTENCES = [f"plain {name}" for name in COLOURS]


@pytest.fixture(scope="module", params=[picture_encoder, TinyEncoder])
def encoder(request):
    return request.param()


def colours(side):
    return np.array([np.full((side, side, 3), colour) for colour in COLOURS.values()], np.uint8)


def test_pictures_and_sentences_are_unit_vectors_in_one_space(encoder):
    pictures, texts = encoder.embed_images(colours(encoder.side)), encoder.embed_texts(SENTENCES)
    for vectors in (pictures, texts):
        assert (vectors.shape, vectors.dtype) == ((3, encoder.width), np.float32)
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (texts @ pictures.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert np.array_equal(encoder.embed_query(SENTENCES[1]), texts[1])
    assert np.array_equal(encoder.embed_query(colours(encoder.side)[1].tobytes()), pictures[1])
    assert encoder.embed_images(colours(encoder.side)[:0]).shape == encoder.embed_texts([]).shape


def test_each_token_has_an_embedding(encoder):
    assert encoder.token_embeddings("plain red").shape == (len(encoder.token_ids("plain red")), encoder.width)


def test_an_encoder_knows_its_own_weights(encoder):
    assert encoder.recognizes(encoder.identity) and not encoder.recognizes("other weights")
    assert encoder.identity in encoder.settings.values()


def test_a_region_that_covers_the_picture_is_the_picture(encoder):
    regions, red = encoder.regions, colours(encoder.side)[:1]
    tokens, whole = regions.tokens(red), encoder.embed_images(red)
    assert np.array_equal(regions.pool(tokens), whole)
    everything = squares(regions.across, np.array([regions.across / 2]), regions.across)
    assert regions.pool_regions(tokens[0], everything)[0] @ whole[0] > 0.999


@pytest.mark.parametrize("regions", [True, False])
def test_another_encoder_indexes_a_video(tmp_path, regions):
    encoder = TinyEncoder(regions=regions)
    media = probe(write_video(tmp_path / "colours.mp4", [(picture, 2) for picture in colours(64)]))
    seen = PictureIndex(media, encoder).look()
    assert 2 <= seen.times[(seen.embeddings @ encoder.embed_query("green")).argmax()] < 4


def test_another_encoder_finds_the_place_in_a_frame(tmp_path):
    picture = colours(64)[0]
    picture[:32, 32:] = COLOURS["blue"]
    media = probe(write_video(tmp_path / "corner.mp4", [(picture, 1)]))
    heat = locate(TinyEncoder(), media, Query.parse("blue"), 0.5)
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    assert heat.shape == (8, 8) and row < 4 <= column


def mentions(pattern):
    sources = (path for name in ("app", "grounding", "extractors") for path in (ROOT / name).rglob("*.py"))
    found = (path for path in sources if re.search(pattern, path.read_text(encoding="utf-8")))
    return {path.relative_to(ROOT).as_posix() for path in found if path.parent.name != "siglip"}


def test_only_its_own_folder_knows_the_default_encoder():
    assert mentions("(?i)siglip") == {"extractors/encoders/default.py", "extractors/features/catalogue.py"}
    # The papers' networks take pictures of the same size.
    papers = {f"extractors/features/{name}.py" for name in ("extractor", "i3d")}
    assert mentions(r"(?<![\w.])(768|224|196|14(, | ?[x*] ?)14)\b") == papers
