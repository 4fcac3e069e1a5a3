"""The stops within a layer: attention, feed-forward, the residual sum and the norm."""

from typing import Any

import numpy as np
from torch.nn.functional import pad

from explorer.inference.replay import Head, layers_of
from explorer.model.attention import CrossAttention, SelfAttention, masked_softmax
from explorer.model.attention import attention as attention_formula
from explorer.model.layers import AddAndNorm, FeedForward, GatedFeedForward, make_norm
from explorer.model.positions.base import InAttention
from explorer.views.axes import matrix
from explorer.views.cell import vectors
from explorer.views.inside.matrices import attention_matrices, feed_forward_matrices
from explorer.views.inside.route import scheme_of
from explorer.views.inside.walk import Walk, code, first_numbers, formula, helpers_of, shape
from explorer.views.nodes import h
from explorer.views.plots import figure_card


def has_biases(walk: Walk) -> bool:
    """A pretrained model without them has zeros in their place."""
    return bool(walk.network.get_parameter("encoder.0.feed_forward.expand.bias").any())


def rotation(walk: Walk) -> list[Any]:
    say, config = walk.say, walk.network.config
    query, key, rotated_query, rotated_key = walk.tensors("query", "key", "rotated_query", "rotated_key")
    before_after = {"q": query, "R q": rotated_query, "k": key, "R k": rotated_key}
    shown = {name: tensor[0, 0, walk.position] for name, tensor in before_after.items()}
    size = query.size(-1)
    return [
        h("p", say("stop.rotation.text", position=walk.position)),
        formula(f"θᵢ = p / {config.position_base}^(2i/{size}),   p = {walk.position}"),
        formula("R (a, b) = (a cos θᵢ − b sin θᵢ,  a sin θᵢ + b cos θᵢ)"),
        shape(say, query.shape, "heads", "positions", "numbers"),
        vectors(say("inside.rotated"), shown, say, *(first_numbers(*entry) for entry in shown.items())),
        code(*helpers_of(scheme_of(walk.network, walk.stop.side))),
    ]


def attention(walk: Walk) -> list[Any]:
    say, config, maps = walk.say, walk.network.config, walk.maps
    query, heads, joined, change = walk.tensors("query", "heads", "joined", "change")
    kind = "cross" if walk.stop.sublayer == "cross" else walk.stop.side
    names = [say("player.head", number=number + 1) for number in range(config.heads)]
    each = [Head(kind, walk.layer, number) for number in range(config.heads)]
    rows = maps.sheets(each, walk.step, walk.hypothesis)[:, walk.column]
    if kind == "decoder" and maps.is_masked(walk.picked[0]):
        rows[:, walk.column + 1 :] = np.nan
    weights = matrix(
        rows, names, walk.labels if kind == "decoder" else maps.axis.describe(say), max(map(maps.top, each))
    )
    positions = InAttention() if kind == "cross" else scheme_of(walk.network, kind).in_attention(0, 1, causal=False)
    size, biased = config.head_size, positions.bias is not None
    sides = {"concat": walk.of_token(joined), "y": walk.of_token(change)}
    longest = max(map(len, sides.values()))  # in Flan-T5, the joined heads are not as wide as the model
    sides = {name: pad(row, (0, longest - len(row)), value=np.nan) for name, row in sides.items()}
    product = "(R qᵢ) (R Kᵢ)ᵀ" if positions.rotate else "qᵢ Kᵢᵀ"
    return [
        h("p", say(f"stop.attention.{kind}"), " ", say("stop.attention.heads", heads=config.heads, size=size)),
        formula(f"headᵢ = softmax({product}{f' / √{size}' * config.scale_scores}{' + bias' * biased}) Vᵢ"),
        formula("y = concat(head₁, …, headₕ) Wᴼ" + " + b" * has_biases(walk)),
        attention_matrices(walk),
        h("h2", say("inside.followed", token=walk.labels[walk.column])),
        walk.beside_built_in("joined", "split_heads", "attention", "join_heads"),
        shape(say, query.shape, "heads", "positions", "numbers"),
        vectors(say("inside.split"), dict(zip(names, query[0, :, walk.position], strict=True)), say),
        figure_card(say("inside.weights"), say, heatmap=weights, height=24 * config.heads + 70),
        vectors(say("inside.head_outputs"), dict(zip(names, heads[0, :, walk.position], strict=True)), say),
        vectors(say("inside.joined"), sides, say, first_numbers("y", walk.of_token(change))),
        code(CrossAttention.forward if kind == "cross" else SelfAttention.forward),
        "attention" not in walk.parts and code(attention_formula, masked_softmax),
    ]


def feed_forward(walk: Walk) -> list[Any]:
    say, config = walk.say, walk.network.config
    activation, biased = {"relu": "ReLU", "swish": "swish"}.get(config.activation, "GELU"), has_biases(walk)
    hidden_rule = f"{activation}(x W₁{' + b₁' * biased})"
    if config.gated:
        hidden_rule = f"{activation}(x G{' + c' * biased}) ⊙ (x W₁{' + b₁' * biased})"
    rule = formula(f"h = {hidden_rule},   y = h W₂{' + b₂' * biased}")
    if "feed_forward" in walk.parts:  # what it computes on the way cannot be seen
        return [rule, walk.beside_built_in("change", "feed_forward")]
    x, hidden, change = walk.tensors("normed" if config.norm == "before" else "input", "hidden", "change")
    active = int((walk.of_token(hidden) > 0).sum())
    return [
        h("p", say("stop.feed_forward.text", width=config.width, size=config.feed_forward, active=active)),
        config.gated and h("p", say("stop.feed_forward.gated")),
        rule,
        feed_forward_matrices(walk, x, hidden, change),
        shape(say, hidden.shape, "positions", "numbers"),
        vectors(say("inside.hidden"), {"h": walk.of_token(hidden)}, say),
        vectors(
            say("inside.values"),
            {"x": walk.of_token(x), "y": walk.of_token(change)},
            say,
            first_numbers("y", walk.of_token(change)),
        ),
        code((GatedFeedForward if config.gated else FeedForward).forward),
    ]


def residual(walk: Walk) -> list[Any]:
    x, change, total = walk.tensors("input", "change", "sum")
    shown = {"x": walk.of_token(x), "y": walk.of_token(change), "x + y": walk.of_token(total)}
    return [
        h("p", walk.say("stop.sum.text", kept=float(shown["x"].norm()), added=float(shown["y"].norm()))),
        formula("x ← x + y"),
        shape(walk.say, total.shape, "positions", "width"),
        vectors(walk.say("inside.values"), shown, walk.say, *(first_numbers(*entry) for entry in shown.items())),
        code(AddAndNorm.forward, AddAndNorm.add),
    ]


def norm(walk: Walk) -> list[Any]:
    say, config, side = walk.say, walk.network.config, walk.stop.side
    if walk.stop.sublayer:
        total = "sum" if config.residuals else "change"
        before, after = walk.tensors("input" if config.norm == "before" else total, "normed")
    else:
        before, after = walk.tensors(f"{side}.{layers_of(side, config) - 1}.output", "output")
    x, y = walk.of_token(before), walk.of_token(after)
    mean = float(x.mean()) if config.norm_kind == "layer" else 0.0
    deviation = float((x - mean).square().mean().sqrt())
    rule = (
        f"y = (x − μ) / σ · γ + β,   μ = {mean:.3f},   σ = {deviation:.3f}"
        if config.norm_kind == "layer"
        else f"y = x / RMS · γ,   RMS = {deviation:.3f}"
    )
    around = f"{side}.{walk.layer}.around_{walk.stop.sublayer}{'_attention' * (walk.stop.sublayer != 'feed_forward')}"
    module = walk.network.get_submodule(f"{around}.norm" if walk.stop.sublayer else f"{side}_norm")
    learned = dict(zip("γβ", (weight.detach().cpu() for weight in module.parameters()), strict=False))
    return [
        h(
            "p",
            say(f"stop.{config.norm_kind}_norm.text"),
            " ",
            say(f"stop.norm.{config.norm}" if walk.stop.sublayer else "stop.norm.last"),
        ),
        formula(rule),
        walk.beside_built_in("normed" if walk.stop.sublayer else "output", "layer_norm"),
        shape(say, after.shape, "positions", "width"),
        vectors(say("inside.values"), {"x": x, **learned, "y": y}, say, first_numbers("x", x), first_numbers("y", y)),
        code(*[make_norm] * ("layer_norm" not in walk.parts), *[AddAndNorm.forward] * bool(walk.stop.sublayer)),
    ]
