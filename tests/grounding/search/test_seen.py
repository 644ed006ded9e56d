"""Evidence, windows and cells, on drawn embeddings."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.pictures.pictures import Pictures
from extractors.vectors import unit
from grounding.search.seen.evidence import SeenEvidence
from grounding.search.seen.footage import Bank, Footage
from grounding.search.seen.inputs import SeenInputs
from grounding.search.seen.query import EncodedQuery, readable_pieces
from grounding.search.seen.windows import WINDOW_PICTURES, cell_edges, choose_windows, rows_to_look_at
from scrubless import ModelError

WIDTH = 32
quick = settings(max_examples=25, derandomize=True, deadline=None)


def drawn(count, seed=0, event=slice(0), scale=1.0):
    """Shots of random lengths, in which the pictures of `event` show the query."""
    rng = np.random.default_rng(seed)
    query, cuts = unit(rng.normal(size=WIDTH)), np.r_[True, rng.random(count - 1) < 0.2]
    embeddings = rng.normal(size=(count + 1, WIDTH))[np.cumsum(cuts)] + 0.2 * rng.normal(size=(count, WIDTH))
    embeddings -= 0.8 * np.outer(embeddings @ query, query)
    embeddings[event] += 4 * query
    borders = np.r_[0, np.cumsum(rng.uniform(0.3, 2, count))]
    sentences = scale * unit(rng.normal(size=(20, WIDTH)))
    bank = Bank({"bank": sentences, "average": np.zeros(WIDTH), "spread": np.eye(WIDTH) / 6})
    footage = Footage(Pictures(borders, borders[:-1] + 0.1, cuts, unit(embeddings).astype(np.float32)), bank)
    return SeenEvidence(footage, EncodedQuery(scale * query, np.zeros((3, 1)), np.zeros(3)))


@quick
@given(st.integers(1, 1500), st.integers(0, 99))
def test_windows_and_cells_tile_the_video_and_all_evidence_is_finite(count, seed):
    seen = drawn(count, seed)
    windows = choose_windows(seen)
    assert [0, *(rows.stop for rows in windows)] == [*(rows.start for rows in windows), count]
    for rows in windows:
        edges = cell_edges(seen, rows, 56)
        assert rows.stop - rows.start <= WINDOW_PICTURES
        assert len(edges) == min(56, rows.stop - rows.start) + 1
        assert edges[[0, -1]].tolist() == seen.pictures.borders[[rows.start, rows.stop]].tolist()
        assert all(a < b for a, b in pairwise(edges))
        assert np.isfinite(np.array(list(seen.channels(edges).values()), float)).all()


@quick
@given(st.integers(1, 290), st.integers(1, 8), st.integers(0, 99))
def test_a_brief_event_among_hundreds_of_pictures_gets_a_close_look_and_its_own_edges(first, length, seed):
    seen = drawn(300, seed, slice(first, first + length))
    assert set(range(first, first + length)) <= set(rows_to_look_at(seen, 16))
    assert set(seen.pictures.borders[[first, first + length]]) <= set(cell_edges(seen, slice(0, 300), 56))


def test_scores_do_not_depend_on_the_size_of_an_encoders_cosines():
    assert drawn(40, scale=0.1).fit == pytest.approx(drawn(40).fit, abs=1e-4)


def test_a_checkpoint_gets_the_channels_that_it_names_and_no_unknown_one():
    seen = drawn(10)
    edges = seen.pictures.borders
    evidence = SeenInputs(["cut before", "first"]).evidence(seen, edges)
    assert evidence.T.tolist() == [seen.pictures.cuts.tolist(), [1] + [0] * 9]
    with pytest.raises(ModelError, match="smell"):
        SeenInputs(["smell"]).evidence(seen, edges)


@pytest.mark.parametrize("text", ["a cat", "many words " * 90 + "a cat", "猫" * 999])
def test_every_piece_of_a_long_query_is_read_to_its_end(finder, text):
    encoder = finder.encoders.pictures
    pieces = readable_pieces(text, encoder)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
    assert all(encoder.token_ids(piece) != encoder.token_ids(f"{piece} end") for piece in pieces)
