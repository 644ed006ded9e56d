"""The integer layers, in the forms for processors with and without VNNI."""

import platform
from pathlib import Path

import pytest
import torch

from extractors.encoders.int8.layers import Int8Linear

on_x86_linux = pytest.mark.skipif(
    platform.machine() != "x86_64" or platform.system() != "Linux", reason="int8"
)


@pytest.mark.parametrize("narrow", [False, True])
def test_both_forms_compute_the_layer(narrow):
    torch.manual_seed(0)
    weight, bias, tokens = torch.randn(48, 64), torch.randn(48), torch.randn(1, 20, 64) + torch.randn(64)
    layer = Int8Linear(weight, bias, *tokens[0].aminmax(dim=0), 0.5, narrow)
    exact = tokens @ weight.T + bias
    assert (layer(tokens) - exact).norm() < 0.03 * exact.norm()


@on_x86_linux
def test_the_narrow_form_does_not_overflow_on_its_largest_input():
    from extractors.encoders.int8.convert import compile_tower, to_openvino

    layer = Int8Linear(torch.ones(64, 64), torch.zeros(64), torch.zeros(64), torch.ones(64), 0.5, True, False)
    compiled = compile_tower(to_openvino(layer, [1, 16, 64]))
    assert compiled(torch.ones(1, 16, 64).numpy())[0] == pytest.approx(64, rel=0.05)


@on_x86_linux
def test_only_a_processor_with_vnni_gets_all_eight_bits():
    from extractors.encoders.int8.convert import products_overflow

    assert products_overflow() or "vnni" in Path("/proc/cpuinfo").read_text()
