import numpy as np
import pytest

from extractors.pictures.mosaics import embed_roughly
from tests.extractors.pictures.stand_ins import Counter


def plain(count, side):
    colours = np.random.default_rng(0).integers(0, 256, (count, 1, 1, 3), np.uint8)
    return np.tile(colours, (1, side, side, 1))


@pytest.mark.parametrize(("side", "across"), [(80, 8), (81, 27)])
@pytest.mark.parametrize(("count", "passes"), [(1, 1), (4, 1), (7, 2)])
def test_four_pictures_share_a_pass_and_each_keeps_its_own_embedding(side, across, count, passes):
    encoder, pictures = Counter(), plain(count, side)
    encoder.side, encoder.across = side, across
    rough = embed_roughly(encoder, pictures)
    assert encoder.passes == passes
    likeness = rough @ encoder.embed_images(pictures).T
    assert likeness.argmax(axis=1).tolist() == list(range(count))
    assert likeness.diagonal().min() > 0.97


def test_an_encoder_without_regions_embeds_them_whole():
    encoder, pictures = Counter(regions=False), plain(5, 80)
    assert np.array_equal(embed_roughly(encoder, pictures), encoder.embed_images(pictures))
