"""Each of GMU's blocks against its equation, worked out by hand or with plain loops."""

import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from grounding.example import collate
from grounding.models import gmu_losses
from grounding.models.gmu import choose_masked
from grounding.models.gmu_clip import ClipGenerator, DenseProposals, SparseProposals
from grounding.models.gmu_moment import MomentGenerator, NonLocalBlock, ResBlock, Similarity
from grounding.networks import build_network
from tests.toy_data import TINY, random_example

WIDTHS = {"visual_width": 5, "token_width": 6, "vocabulary_size": 9}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def batch():
    return collate([random_example(0), random_example(1, tokens=2)])


def gmu(**settings):
    return build_network("gmu", TINY["gmu"] | WIDTHS | settings).eval()


def test_visual_base_is_equation_1(batch):
    visual = gmu().encoders.visual
    step = visual.base.weight @ batch.visual[1, 7] + visual.base.bias + visual.position[7]
    assert_close(visual(batch)[1, 7], step.clamp(min=0))


def test_semantic_encoder_is_torchs_bidirectional_lstm(batch):
    semantic = gmu().encoders.semantic
    reference = torch.nn.LSTM(8, 8, bidirectional=True)
    backwards = {f"{name}_reverse": value for name, value in semantic.lstm.backwards.state_dict().items()}
    reference.load_state_dict(semantic.lstm.forwards.state_dict() | backwards)
    _, (last_states, _) = reference(semantic.word_vectors(batch)[1, :2])
    assert_close(semantic(batch, None)[1], last_states.flatten())


def test_one_real_word_is_masked_and_cannot_be_seen(batch):
    draws = torch.stack([choose_masked(batch) for _ in range(100)])
    assert (draws.sum(dim=2) == 1).all()
    assert draws.any(dim=0).tolist() == [[True] * 4, [True, True, False, False]]
    semantic = gmu().encoders.semantic
    before, unmasked = semantic(batch, draws[0]), semantic(batch, None)
    batch.tokens[draws[0]] = torch.randn(2, 6)
    assert_close(semantic(batch, draws[0]), before)
    assert not torch.allclose(semantic(batch, None), unmasked)


def test_local_attention_is_equation_9():
    block = ResBlock(1, 1, 1).eval()
    block.basic_block[0].weight.data.fill_(2)
    block.basic_block[3].weight.data.fill_(-0.25)
    # relu(x - 0.25 * relu(2x))
    assert_close(
        block(torch.tensor([[[4.0], [-1.0]]])).flatten(), torch.tensor([2.0, 0.0]), atol=1e-3, rtol=0
    )


def test_global_attention_is_equation_10():
    block, features = NonLocalBlock(4), torch.randn(3, 4)
    query, key, value = block.query.weight, block.key.weight, block.value.weight
    for step, result in zip(features, block(features[None])[0], strict=True):
        weights = [torch.exp((query @ step) @ (key @ other) / 2) for other in features]
        gathered = sum(weight * (value @ other) for weight, other in zip(weights, features, strict=True))
        assert_close(result, step + gathered / sum(weights))


def test_moment_generator_is_equations_11_to_14():
    generator = MomentGenerator(2, 9)
    for layer, weight in (
        (generator.attend[0], torch.eye(2)),
        (generator.attend[2], torch.tensor([[1.0, 0]])),
    ):
        layer.weight.data, layer.bias.data = weight, torch.zeros(len(weight))
    start, end, log_weights, word = generator(torch.tensor([[[0.0, 8.0], [math.log(3), 4.0]]]))
    assert_close(log_weights.exp(), torch.tensor([[0.25, 0.75]]))
    pooled = torch.tensor([[0.75 * math.log(3), 5.0]])
    assert_close(
        (start, end, word), (generator.start(pooled), generator.end(pooled), generator.masked_word(pooled))
    )


def test_similarity_is_equation_8():
    similarity = Similarity(2)
    logit = similarity(torch.tensor([[[3.0, 4.0]]]), torch.tensor([[-12.0, 5.0]]))
    assert_close(logit[0], similarity.score(2 * torch.tensor([0.6 * -12 / 13, 0.8 * 5 / 13])))


def test_the_predictors_are_wired_as_equations_2_to_6_and_15_to_17(batch):
    network = gmu()
    video, query = network.encoders(batch, None)
    moment, clip = network.moment_level, network.clip_level
    start, end, _, _ = moment.generator(moment.attention(video * query[:, None]))
    spans = clip.proposals(video)
    target = clip.generator(spans, query, clip.proposals.cells)
    scores = network(batch)
    assert_close(scores.curves["start"], moment.start_similarity(video, start).sigmoid())
    assert_close(scores.curves["end"], moment.end_similarity(video, end).sigmoid())
    assert_close(scores.maps["clip"], clip.late_conv(spans * target[:, :, None, None])[:, 0].sigmoid().triu())


def test_the_maps_are_equation_7_and_their_product(batch):
    scores = gmu()(batch)
    start, end = scores.curves["start"][1], scores.curves["end"][1]
    assert_close(scores.maps["moment"][1, 2, 9], (start[2] * end[9]).sqrt())
    assert_close(scores.spans[1, 2, 9], scores.maps["moment"][1, 2, 9] * scores.maps["clip"][1, 2, 9])
    assert not scores.spans.tril(-1).any()
    assert scores.spans.count_nonzero() == 2 * 12 * 13 / 2


@pytest.mark.parametrize("samples", [2, 4, 7])
def test_dense_proposals_are_equation_18(samples):
    video = torch.randn(2, 6, 3)
    spans = DenseProposals(6, samples)(video)
    for row, channel, start, end in np.ndindex(2, 3, 6, 6):
        points = np.interp(np.linspace(start, end, samples), range(6), video[row, :, channel])
        assert spans[row, channel, start, end] == pytest.approx(points.max() if start <= end else 0, abs=1e-5)


def test_sparse_proposals_are_2d_tans():
    proposals, video = SparseProposals(64, 3, learned=False), torch.randn(1, 64, 3)
    lengths = proposals.candidates[0].nonzero().flatten() + 1
    assert lengths.tolist() == [*range(1, 17), *range(18, 33, 2), *range(36, 65, 4)]
    spans = proposals(video)
    for start, end in proposals.candidates.nonzero().tolist():
        assert spans[0, :, start, end].equal(video[0, start : end + 1].amax(dim=0))


def test_clip_generator_is_equations_19_and_20():
    spans = torch.tensor([[[[1.0, 5], [99, 2]], [[3, 4], [-99, 6]]]])
    target = ClipGenerator(2, 1, layers=0)(spans, torch.tensor([[2.0, -1]]), cells=torch.tensor([0, 1, 3]))
    assert target.tolist() == [[10, -3]]


def test_boundary_loss_is_equation_23():
    # 3.2 widens to 1.7 - 4.7, which holds over half of steps 2, 3 and 4.
    scores = [0.1, 0.2, 0.6, 0.9, 0.7, 0.4, 0.3, 0.5]
    positive = 8 / 3 * sum(math.log(score) for score in scores[2:5])
    negative = 8 / 5 * sum(math.log(1 - score) for score in scores[:2] + scores[5:])
    loss = gmu_losses.boundary_loss(torch.tensor([scores]).logit(), torch.tensor([3.2]))
    assert loss.item() == pytest.approx(-(positive + negative) / 8)


def test_masked_word_loss_skips_unknown_words():
    logits = torch.tensor([[0.25, 0.25, 0.5], [0.1, 0.8, 0.1]]).log()
    assert gmu_losses.masked_word_loss(logits, torch.tensor([2, 0])).item() == pytest.approx(math.log(2))
    assert gmu_losses.masked_word_loss(logits, torch.tensor([0, 0])) == 0


@pytest.mark.parametrize(("span", "weights"), [((0.9, 3.0), [0.2, 0.3]), ((3.1, 3.2), [0.4])])
def test_attention_loss_averages_over_the_true_steps(span, weights):
    loss = gmu_losses.attention_loss(torch.tensor([[0.1, 0.2, 0.3, 0.4]]).log(), torch.tensor([span]))
    assert loss.item() == pytest.approx(-np.log(weights).mean())


def test_clip_loss_is_equation_24():
    # Against 0 - 1.5, the spans 0-1, 0-2 and 1-2 have IoU 2/3, 3/4 and 1/4: labels 1/3, 1/2 and 0.
    scores, candidates = torch.tensor([[[0.2, 0.6], [0.9, 0.3]]]), torch.ones(2, 2).triu().bool()
    total = math.log(0.2) / 3 + math.log(0.8) * 2 / 3 + math.log(0.6 * 0.4) / 2 + math.log(0.7)
    loss = gmu_losses.clip_loss(scores.logit(), torch.tensor([[0, 1.5]]), candidates, 0.5, 1.0)
    assert loss.item() == pytest.approx(-total / 4)


def test_only_the_clip_loss_is_weighed_down_after_nine_epochs(batch):
    network = gmu()
    terms = []
    for epoch in (8, 9):
        torch.manual_seed(0)
        terms.append(network.losses(batch, epoch))
    assert set(terms[0]) == {"boundary", "masked word", "attention", "clip"}
    assert_close(terms[1], terms[0] | {"clip": terms[0]["clip"] / 1000})


def test_the_paper_preset_has_the_papers_convolutions():
    clip = build_network("gmu", {"preset": "paper", "proposals": "dense", **WIDTHS, "steps": 2}).clip_level
    early, late = (
        [(layer.out_channels, layer.kernel_size[0], layer.padding[0]) for layer in stack[::2]]
        for stack in (clip.generator.early_conv, clip.late_conv)
    )
    assert early == [(512, 5, 16)] + [(512, 5, 0)] * 7
    assert late == [*early, (1, 1, 0)]


@pytest.mark.parametrize(("shared", "reaches"), [(True, True), (False, False)])
def test_sharing_decides_whether_the_clip_loss_trains_the_moment_levels_encoders(batch, shared, reaches):
    network = gmu(shared_encoders=shared)
    network.losses(batch, 0)["clip"].backward()
    assert (network.encoders.visual.base.weight.grad is not None) == reaches


def test_without_generation_a_steps_score_ignores_the_rest_of_the_video(batch):
    changed = collate([random_example(0), random_example(1, tokens=2)])
    changed.visual[:, 1:] *= -3
    for guided in (True, False):
        network = gmu(generation_guided=guided)
        first, second = (network(given).curves["start"][:, 0] for given in (batch, changed))
        assert first.equal(second) != guided


@pytest.mark.parametrize("level", ["moment", "clip"])
@pytest.mark.parametrize("setting", ["levels", "answer_with"])
def test_either_level_can_answer_alone(batch, setting, level):
    scores = gmu(**{setting: level})(batch)
    assert scores.spans.equal(scores.maps[level])
    assert len(scores.maps) == (1 if setting == "levels" else 3)
