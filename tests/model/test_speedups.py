"""The speed-ups change no number, and leave torch's own tools working."""

import copy
import pickle
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import prune

from explorer.inference.speedups import speed_up
from explorer.inference.speedups.products import linear
from explorer.inference.speedups.short_attention import short_attention
from explorer.model.config import ModelConfig
from explorer.model.loss import Batch, Loss
from explorer.model.modes import Mode
from explorer.model.probe import NO_PROBE
from explorer.settings import settings_of
from tests.conftest import ROOT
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


@pytest.mark.parametrize("positions", settings_of(ModelConfig)["positions"].choices)
@pytest.mark.parametrize("vocabulary", [20, 600])
def test_logits_losses_and_gradients_are_the_plain_models(positions, vocabulary):
    source, target = torch.tensor([[5, 6, 7], [8, 9, 0]]), torch.tensor([[1, 9, 8, 7], [1, 5, 0, 0]])
    batch = Batch(source, source != 0, target, target.roll(-1, 1), target, target, torch.tensor([3, 1]))

    def results(quick):
        model = network(vocabulary, quick=quick, positions=positions, scale_output=True).requires_grad_()
        loss = Loss(model, 0.1)
        losses = (speed_up(loss) if quick else loss)(batch, Mode.EXACT)
        gradients = torch.autograd.grad(sum(losses), list(model.parameters()))
        with torch.inference_mode():
            return [model(source, target, mode) for mode in Mode], losses, gradients

    torch.testing.assert_close(results(True), results(False), atol=2e-4, rtol=1e-3)


def test_the_model_package_knows_nothing_of_them():
    assert all(
        type(part).__module__.startswith(("torch.", "explorer.model.")) for part in network(quick=False).modules()
    )
    assert not [path for path in (ROOT / "explorer/model").rglob("*.py") if re.search(r"\w\._[a-z]", path.read_text())]


@pytest.mark.parametrize("whole", [True, False])
def test_compile_is_really_used(whole):
    model, graphs = network(), []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    expected = model(SOURCE, SOURCE)
    torch.compiler.reset()
    (model if whole else model.decoder[0].feed_forward).compile(backend=backend)
    with torch.inference_mode():
        torch.testing.assert_close(model(SOURCE, SOURCE), expected)
    assert graphs


def test_it_can_be_pickled():
    torch.testing.assert_close(pickle.loads(pickle.dumps(network()))(SOURCE, SOURCE), network()(SOURCE, SOURCE))


def test_hooks_still_run():
    model, seen = network(), []
    model.encoder[0].feed_forward.expand.register_forward_hook(lambda part, given, made: seen.append(made.shape))
    with torch.inference_mode():
        model.encode(SOURCE)
    assert seen == [(1, 3, 24)]


def test_a_replaced_part_is_the_one_that_runs_and_a_copy_has_its_own():
    model = network()
    before, changed = model.encode(SOURCE).states, copy.deepcopy(model)
    changed.encoder[0].feed_forward.contract = nn.Linear(24, 16)
    changed.encoder_norm.weight = nn.Parameter(torch.zeros(16))
    torch.testing.assert_close(changed.encode(SOURCE).states[0], changed.encoder_norm.bias.expand(3, 16))
    assert changed.encoder[0].feed_forward.contract in set(changed.modules())
    torch.testing.assert_close(model.encode(SOURCE).states, before)


def test_torchs_own_tools_still_work_on_the_parts():
    model, called = network(), []
    inner = model.encoder[0].feed_forward
    prune.l1_unstructured(inner.contract, "weight", amount=1.0)
    x = torch.ones(1, 1, 16)
    with torch.no_grad(), nn.modules.module.register_module_forward_hook(lambda part, *_: called.append(part)):
        torch.testing.assert_close(inner(x, probe=NO_PROBE)[0, 0], inner.contract.bias)
    assert called == [inner.expand, inner.contract, inner]
    inner.add_module("expand", other := nn.Identity())
    assert inner.expand is other
    del inner.expand
    assert not hasattr(inner, "expand")


@given(queries=st.integers(1, 20), keys=st.integers(1, 35), masked=st.booleans())
def test_short_attention_and_its_gradients_are_torchs(queries, keys, masked):
    torch.manual_seed(0)
    given = [torch.randn(3, 2, length, 4, requires_grad=True) for length in (queries, keys, keys)]
    mask = torch.rand(3, 1, queries, keys) < 2 / keys if masked else None
    found = short_attention(*given, mask, 0.3), nn.functional.scaled_dot_product_attention(*given, mask, scale=0.3)
    torch.testing.assert_close(*[(x, *torch.autograd.grad(x.square().sum(), given)) for x in found], atol=1e-4, rtol=0)
