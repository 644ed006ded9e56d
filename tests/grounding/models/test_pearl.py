"""Each of PEARL's blocks against its equation, and what both networks promise."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from grounding.example import collate
from grounding.models.pearl import ElementGenerators, boundary_labels, respond
from grounding.networks import build_network
from tests.toy_data import TINY, random_example

WIDTHS = {"visual_width": 5, "subtitle_width": 3, "token_width": 6, "vocabulary_size": 9}
VARIANTS = [
    {},
    {"cross_branch": False},
    {"encoder": "convolution", "encoder_layers": 3},
    {"encoder": "convolution", "cross_branch": False},
    *({"filters": filters} for filters in ("single", "pooled")),
    *({"fusion": fusion} for fusion in ("dense", "add", "add_dense")),
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def network(model="pearl", **settings):
    return build_network(model, TINY[model] | WIDTHS | settings).eval()


def example(seed=0, **sizes):
    return random_example(seed, subtitles=True, **sizes)


def test_each_element_generator_is_torchs_bidirectional_lstm():
    generators, words = ElementGenerators(3, 4, 10), torch.randn(2, 5, 4)
    elements = generators(words, torch.tensor([5, 2]))
    for index in range(3):
        reference = torch.nn.LSTM(4, 5, bidirectional=True)
        weights = {}
        for direction, suffix in enumerate(["l0", "l0_reverse"]):
            weights[f"weight_ih_{suffix}"] = generators.input_weights[direction, index].T
            weights[f"weight_hh_{suffix}"] = generators.state_weights[direction, index].T
            weights[f"bias_ih_{suffix}"] = generators.bias[direction, index, 0]
            weights[f"bias_hh_{suffix}"] = torch.zeros(20)
        reference.load_state_dict(weights)
        for row, count in enumerate([5, 2]):
            assert_close(elements[row, index], reference(words[row, :count])[1][0].flatten())


def test_an_impulse_gives_back_the_filter_as_in_true_convolution():
    impulse = torch.tensor([0.0, 0, 1, 0, 0]).reshape(1, 1, 5, 1)
    assert respond(torch.tensor([1.0, 2, 3]).reshape(1, 1, 1, 3, 1), impulse).flatten().tolist() == [
        0,
        1,
        2,
        3,
        0,
    ]


@pytest.mark.parametrize("kernel", [1, 4, 5, 13])
def test_responses_are_equations_1_and_2(kernel):
    filters, contexts = torch.randn(2, 2, 2, kernel, 3), torch.randn(2, 2, 7, 3)
    responses = respond(filters, contexts)
    for row, branch, boundary, i in np.ndindex(2, 2, 2, 7):
        terms = [(j, i - j + kernel // 2) for j in range(kernel)]
        total = sum(
            filters[row, branch, boundary, j] @ contexts[row, branch, t] for j, t in terms if 0 <= t < 7
        )
        assert_close(responses[row, branch, boundary, i], total)


def test_the_loss_is_the_cross_entropy_at_both_boundaries():
    pearl, batch = network(), collate([replace(example(), span=(2.2, 6.9))])
    curves, losses = pearl(batch).curves, pearl.losses(batch, 0)
    assert_close((losses["start"], losses["end"]), (-curves["start"][0, 2].log(), -curves["end"][0, 6].log()))


@pytest.mark.parametrize(("span", "steps"), [((0, 5), [0, 4]), ((1.6, 1.7), [2, 2]), ((4.9, 5), [4, 4])])
def test_labels_fall_on_real_steps_in_order(span, steps):
    labels = boundary_labels(torch.tensor([span], dtype=torch.float32), torch.tensor([5]), 8, blur=0)
    assert labels[0].equal(torch.eye(8)[steps])


def test_blurred_labels_are_gaussians_that_stay_out_of_the_padding():
    start, end = boundary_labels(torch.tensor([[1.0, 5.0]]), torch.tensor([5]), 8, blur=0.25)[0]
    assert (start[2] / start[1]).item() == pytest.approx(math.exp(-0.5))
    assert end[:5].sum().item() == pytest.approx(1)


def test_a_span_scores_its_start_times_its_end_and_never_runs_backwards():
    scores = network()(collate([example()]))
    assert_close(scores.spans[0, 3, 8], scores.curves["start"][0, 3] * scores.curves["end"][0, 8])
    assert not scores.spans.tril(-1).any()


def test_pear_add_averages_the_branches():
    curves = network(fusion="add")(collate([example()])).curves
    assert_close(curves["end"], ((curves["visual end"] + curves["subtitle end"]) / 2).softmax(dim=1))


@pytest.mark.parametrize(("filters", "same"), [("generated", False), ("single", True), ("pooled", True)])
def test_only_the_full_model_has_a_filter_for_each_boundary(filters, same):
    curves = network(filters=filters)(collate([example()])).curves
    assert curves["visual start"].equal(curves["visual end"]) == same


def test_the_dilated_encoder_sees_as_far_as_it_says():
    encoder = network(encoder="convolution", encoder_layers=3).pre_encoder
    visual = torch.randn(1, 30, 5, requires_grad=True)
    encoder([visual, torch.zeros(1, 30, 3)], torch.ones(1, 30, dtype=torch.bool))[0, 1, 15].sum().backward()
    assert visual.grad[0].any(dim=1).nonzero().flatten().tolist() == list(range(8, 23))


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_padding_changes_nothing(settings):
    pearl, short = network(**settings), example(steps=5, tokens=2)
    alone, padded = pearl(collate([short])).spans[0], pearl(collate([short, example(1, steps=14)])).spans[0]
    assert_close(padded[:5, :5], alone)
    assert not padded[:, 5:].any()


@pytest.mark.parametrize(
    ("model", "settings"),
    [("pearl", settings) for settings in VARIANTS]
    + [("gmu", {"proposals": proposals}) for proposals in ("dense", "max_pool", "stacked_conv")]
    + [("gmu", {"clip_width": 8, "match_attended": True, "query_dropout": 0.5})],
    ids=str,
)
def test_every_weight_is_trained(model, settings):
    learner = network(model, **settings).train()
    sum(learner.losses(collate([example(0), example(1)]), 0).values()).backward()
    assert [name for name, weight in learner.named_parameters() if weight.grad is None] == []


def timed(seed, *windows, words):
    """In steps of one second. Without `words`, the subtitle branch is blank."""
    one = example(seed)
    truth = np.array(windows or [(0, 0)], float)
    return replace(
        one, subtitles=one.subtitles * words, edges=np.arange(13.0), windows=truth, present=bool(windows)
    )


def test_pictures_alone_get_absolute_probabilities_and_words_the_papers():
    pearl, rows = network(absolute=True), [timed(0, (1, 3), words=False), timed(1, (1, 3), words=True)]
    watched, heard = (pearl(collate([row])) for row in rows)
    assert 0 < watched.presence.item() < 1
    assert heard.presence is None
    assert heard.curves["start"].sum().item() == pytest.approx(1)
    assert_close(pearl(collate(rows)).spans, torch.cat([watched.spans, heard.spans]))


def test_each_row_of_a_mixed_batch_has_its_own_kind_of_loss():
    pearl = network(absolute=True)
    rows = [timed(0, (1, 3), (7, 8), words=False), timed(1, words=False), timed(2, (1, 3), words=True)]
    together, alone = pearl.losses(collate(rows), 0), [pearl.losses(collate([row]), 0) for row in rows]
    assert [(one["absolute"] > 0, one["start"] > 0) for one in alone] == [(1, 0), (1, 0), (0, 1)]
    assert_close(together, {name: sum(one[name] for one in alone) / 3 for name in together})
    sum(together.values()).backward()
    assert [name for name, weight in pearl.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("model", ["gmu", "pearl"])
@pytest.mark.parametrize("use_query", [True, False])
def test_the_query_encoder_can_be_zeroed(model, use_query):
    answerer = network(model, query_dropout=0.5, use_query=use_query)
    reworded = replace(example(), tokens=example(1).tokens)
    assert answerer(collate([example()])).spans.equal(answerer(collate([reworded])).spans) != use_query


def test_query_dropout_drops_whole_queries_in_training_only():
    dropout, encoded = network(query_dropout=0.3).query_dropout, torch.ones(1000, 2, 2, 3, 16)
    assert_close(dropout(encoded), dropout.constant + encoded)
    shares = (dropout.train()(encoded) - dropout.constant).flatten(1).mean(dim=1).round(decimals=3)
    assert set(shares.tolist()) == {0, 1}
    assert shares.mean().item() == pytest.approx(0.7, abs=0.05)
