"""The quicker parts behave as torch's own."""

import copy

import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import prune

from explorer.model.parts import Linear, linear
from explorer.model.probe import NO_PROBE
from tests.helpers import network

SOURCE = torch.tensor([[5, 6, 7]])


@given(batch=st.integers(1, 9), positions=st.integers(1, 40), biased=st.booleans(), strided=st.booleans())
def test_a_product_of_any_size_is_the_exact_one(batch, positions, biased, strided):
    torch.manual_seed(0)
    x = torch.randn(positions, batch, 256).transpose(0, 1) if strided else torch.randn(batch, positions, 256)
    weight, bias = torch.randn(2000, 256), torch.randn(2000)
    with torch.inference_mode():
        found = linear(x, weight, bias if biased else None)
    torch.testing.assert_close(found, (x.double() @ weight.double().T + biased * bias).float(), atol=1e-3, rtol=0)


def test_hooks_still_run():
    model, seen = network(), []
    model.encoder[0].feed_forward.inner.expand.register_forward_hook(lambda part, given, made: seen.append(made.shape))
    with torch.inference_mode():
        model.encode(SOURCE)
    assert seen == [(1, 3, 24)]


def test_a_replaced_part_is_the_one_that_runs_and_a_copy_has_its_own():
    model = network()
    before, changed = model.encode(SOURCE).states, copy.deepcopy(model)
    changed.encoder[0].feed_forward.inner.contract = Linear(24, 16)
    changed.encoder_norm.weight = nn.Parameter(torch.zeros(16))
    torch.testing.assert_close(changed.encode(SOURCE).states[0], changed.encoder_norm.bias.expand(3, 16))
    assert changed.encoder[0].feed_forward.inner.contract in set(changed.modules())
    torch.testing.assert_close(model.encode(SOURCE).states, before)


def test_torchs_own_tools_still_work_on_the_parts():
    model, called = network(), []
    inner = model.encoder[0].feed_forward.inner
    prune.l1_unstructured(inner.contract, "weight", amount=1.0)
    x = torch.ones(1, 1, 16)
    with torch.no_grad(), nn.modules.module.register_module_forward_hook(lambda part, *_: called.append(part)):
        torch.testing.assert_close(inner(x, probe=NO_PROBE)[0, 0], inner.contract.bias)
    assert called == [inner.expand, inner.contract, inner]
    inner.add_module("expand", other := nn.Identity())
    assert inner.expand is other
    del inner.expand
    assert not hasattr(inner, "expand")
