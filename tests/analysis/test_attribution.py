"""Attribution against Captum, which is given the model's plain `forward` and nothing of `analysis/`."""

import numpy as np
import pytest
import torch
from captum.attr import FeatureAblation, InputXGradient, IntegratedGradients, Occlusion

from explorer.analysis import attribution
from explorer.analysis.answers import Answer
from explorer.analysis.attribution import Experiment, integrated_gradients
from explorer.inference.replay import Head, switch_off
from explorer.model.probe import Probe
from tests.helpers import spoken

pytestmark = pytest.mark.filterwarnings("error:There is a performance drop")
CASES = [("dates", "3 May 21", "greedy"), ("sort", "3141", "nat-length"), ("speech", None, "greedy")]
CASES += [("speech", None, "ctc")]


def as_function(trace, off=()):
    """From [batch, token, width] or [batch, frame, band], with the input and the baseline that the manual names."""
    network, source, (mode, slots) = trace.replay.network, trace.source, trace.pick()
    read, table = torch.tensor([[slot.read for slot in slots]]), network.embedding.table.detach()

    def function(x):
        patches = switch_off(off, network.config) | ({} if source.clip else {"encoder.lookup": lambda _: x})
        given = x if source.clip else source.values.expand(len(x), -1)
        found = network(given, read.expand(len(x), -1), mode, Probe(patches=patches)).log_softmax(dim=-1)
        return found[:, range(len(slots)), [slot.written for slot in slots]]

    x = (source.values if source.clip else table[source.values])[None].clone()
    return function, x, torch.zeros_like(x) + (x.min() if source.clip else table.mean(dim=0))


def positions_of(trace):
    """For each token or frame, by the times that the page draws."""
    if not (clip := trace.source.clip):
        return np.arange(len(trace.source))
    times = (np.arange(clip.heard.start, clip.heard.stop) + 0.01) / 100
    return np.searchsorted(clip.edges[1:-1], times)


def by_position(trace, values):
    return np.bincount(positions_of(trace), values[0].detach().sum(dim=-1).numpy())


def close(ours, theirs, share=2e-3):
    assert ours.shape == theirs.shape and abs(theirs).max() > 0
    np.testing.assert_allclose(ours, theirs, atol=share * abs(theirs).max() + 2e-6)


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]}-{case[2]}")
def trace(request, load):
    name, text, decoder = request.param
    return load(name).decode(text or spoken("31"), decoder)


def some_slots(trace):
    return [at for at, slot in enumerate(trace.pick()[1]) if slot.mark != "nothing"][:2]


def test_occlusion_is_captums(trace):
    (function, x, baseline), ours = as_function(trace), trace.attribution("occlusion")
    assert ours.shape == trace.attention("cross").shape[2:]
    for slot in some_slots(trace):
        if trace.source.clip:
            windows = torch.from_numpy(positions_of(trace) // 2)[None, :, None]
            theirs = FeatureAblation(function).attribute(x, baseline, slot, feature_mask=windows)
        else:
            theirs = Occlusion(function).attribute(x, (1, x.size(2)), baselines=baseline, target=slot)
        close(ours[slot][positions_of(trace)], theirs[0, :, 0].numpy())


def test_gradient_x_input_is_captums(trace):
    function, x, baseline = as_function(trace)
    zero = baseline if trace.source.clip else 0
    method = InputXGradient(lambda above: function(above + zero))
    theirs = [by_position(trace, method.attribute((x - zero).requires_grad_(), slot)) for slot in some_slots(trace)]
    close(trace.attribution("gradient-x-input")[some_slots(trace)], np.array(theirs), share=0.01)


@pytest.mark.filterwarnings("ignore:With so few steps")
@pytest.mark.parametrize("quick", [False, True])
def test_integrated_gradients_are_captums_with_plain_products_and_with_our_own(trace, quick, monkeypatch):
    monkeypatch.setattr("explorer.analysis.gradients.is_large", lambda x, weight: quick)
    (function, x, baseline), method = as_function(trace), IntegratedGradients
    theirs = [by_position(trace, method(function).attribute(x, baseline, at, n_steps=5)) for at in some_slots(trace)]
    close(trace.attribution("integrated-gradients", steps=5)[some_slots(trace)], np.array(theirs))


def test_integrated_gradients_add_up_to_the_change(trace):
    function, x, baseline = as_function(trace)
    change = (function(x) - function(baseline))[0].detach().numpy()
    sums = trace.attribution("integrated-gradients").sum(axis=1)
    assert change.max() > 1 and (abs(sums - change) <= 0.0101 * np.maximum(abs(change), 1)).all()


def test_added_steps_find_what_very_many_even_ones_find_and_too_few_are_warned_of(load):
    trace = load("add").decode("358+467")
    function, x, baseline = as_function(trace)
    theirs = IntegratedGradients(function).attribute(x, baseline, 1, n_steps=1000, method="riemann_middle")
    close(trace.attribution("integrated-gradients", slot=1), by_position(trace, theirs), share=0.02)
    with pytest.warns(UserWarning, match="few steps.* 1"):
        trace.attribution("integrated-gradients", steps=32, slot=1)


def test_a_jump_too_narrow_for_32_bits_goes_to_the_positions_that_cause_it(load, monkeypatch):
    """T5 has such jumps. Here the height depends only on 3 a + b, so their shares are known."""

    def height(experiment, inputs, fused=True):
        way = ((inputs - experiment.baseline) / (experiment.input - experiment.baseline))[:, :2, 0]
        return 5 * torch.nn.functional.softsign(3e7 * (way @ torch.tensor([0.75, 0.25]) - 0.4321))[:, None, None]

    monkeypatch.setattr(Experiment, "states", height)
    monkeypatch.setattr(Answer, "log_probabilities", lambda _, states: states[..., 0])
    experiment = Experiment(Answer.of(load("copy").decode("1234")).only([0]))
    found = integrated_gradients(experiment, most_steps=256)
    close(found.values[0], np.array([7.5, 2.5, 0, 0, 0]), share=0.01)
    monkeypatch.setattr(attribution, "NARROW", 0)
    assert integrated_gradients(experiment, most_steps=256).is_off.all()


def test_one_row_small_batches_and_switched_off_gradients_change_nothing(load, monkeypatch):
    trace = load("speech").decode(spoken("3"))
    whole = {method: trace.attribution(method) for method in attribution.METHODS}
    monkeypatch.setattr("explorer.analysis.answers.WORK_AT_ONCE", 1)
    for method, expected in whole.items():
        with torch.inference_mode():
            close(trace.attribution(method, slot=-2), expected[-2], share=0.03)
    assert all(weight.grad is None for weight in trace.replay.network.parameters())


def test_heads_that_are_off_stay_off(load):
    off = [Head("cross", 1, 2), Head("encoder", 0, 0)]
    trace = load("sort").decode("3141", off=off)
    function, x, _ = as_function(trace, off)
    theirs = by_position(trace, InputXGradient(function).attribute(x.requires_grad_(), 2))
    close(trace.attribution("gradient-x-input", slot=2), theirs, share=0.01)


def test_an_input_that_a_patch_cuts_off_counts_for_nothing(load):
    model = load("reverse")
    trace = model.decode("1234", patch=model.decode("5678").activations("encoder.output"))
    for method in attribution.METHODS:
        assert abs(trace.attribution(method)).max() < 1e-5


def test_own_parts_are_attributed_like_the_built_in_ones(load):
    def attention(query, key, value, mask):
        weights = (query @ key.mT / query.size(-1) ** 0.5).masked_fill(~mask, -torch.inf).softmax(dim=-1)
        return weights @ value, weights

    ours, own = (model.decode("3141") for model in (load("sort"), load("sort").using(attention=attention)))
    for method in attribution.METHODS:
        close(own.attribution(method), ours.attribution(method), share=0.01)


@pytest.mark.parametrize("decoder", ["beam", "mask-predict", "draft-verify", "nat-end", "sample"])
def test_each_token_is_measured_in_the_pass_that_wrote_it(load, decoder):
    trace = load("two-answers").decode("3141592", decoder)
    chances = [slot.probability for slot in trace.pick()[1]]
    np.testing.assert_allclose(Answer.of(trace).measure()[0].exp(), chances, atol=1e-4)
    assert trace.attribution(step=0).shape == trace.attention("cross", step=0).shape[2:]


def test_a_spoken_digit_is_attributed_to_its_own_part_of_the_clip(load):
    trace = load("speech").decode(spoken("31"))
    for method in ("occlusion", "integrated-gradients"):
        first, second = np.take(trace.source.clip.edges, trace.attribution(method)[:2].argmax(axis=1))
        assert first < trace.source.clip.seconds / 2 < second


def test_wrong_options_are_refused(load, refused):
    attribute = load("copy").decode("1234").attribution
    assert "integrated-gradients" in refused("setting_choice", attribute, "saliency")
    refused("method_option", attribute, "occlusion", steps=8)
    refused("setting_whole", attribute, "integrated-gradients", steps=0)
    refused("setting_whole", attribute, slot=5)
    refused("no_step", attribute, step=9)
