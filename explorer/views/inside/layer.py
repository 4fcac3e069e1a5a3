"""The stops within a layer: attention, feed-forward, the residual sum and the norm."""

from typing import Any

import numpy as np

from explorer.decoding.replay import Head, layers_of
from explorer.model.attention import MultiHeadAttention, attend
from explorer.model.layers import FeedForward, Sublayer, make_norm
from explorer.model.transformer import Mode
from explorer.views.axes import matrix
from explorer.views.cell import vectors
from explorer.views.inside.walk import Walk, code, first_numbers, formula, shape
from explorer.views.nodes import h
from explorer.views.plots import figure_card


def has_biases(walk: Walk) -> bool:
    """A pretrained model without them has zeros in their place."""
    return bool(walk.network.get_parameter("encoder.0.feed_forward.inner.expand.bias").any())


def attention(walk: Walk) -> list[Any]:
    say, config, maps = walk.say, walk.network.config, walk.maps
    query, heads, joined, change = walk.tensors("query", "heads", "joined", "change")
    kind = "cross" if walk.stop.sublayer == "cross" else walk.stop.side
    names = [say("player.head", number=number + 1) for number in range(config.heads)]
    each = [Head(kind, walk.layer, number) for number in range(config.heads)]
    rows = maps.sheets(each, walk.step, walk.hypothesis)[:, walk.column]
    if kind == "decoder" and walk.picked[0] is Mode.AR:
        rows[:, walk.column + 1 :] = np.nan
    weights = matrix(rows, names, walk.labels, max(map(maps.top, each)))
    weights |= {} if kind == "decoder" else {"columns": maps.axis.describe(say)}
    size, biased = config.width // config.heads, config.positions == "relative" and kind != "cross"
    return [
        h("p", say(f"stop.attention.{kind}"), " ", say("stop.attention.heads", heads=config.heads, size=size)),
        formula(f"headᵢ = softmax(qᵢ Kᵢᵀ{f' / √{size}' * config.scale_scores}{' + bias' * biased}) Vᵢ"),
        formula("y = concat(head₁, …, headₕ) Wᴼ" + " + b" * has_biases(walk)),
        shape(say, query.shape, "heads", "positions", "numbers"),
        vectors(say("inside.split"), dict(zip(names, query[0, :, walk.position], strict=True)), say),
        figure_card(say("inside.weights"), say, heatmap=weights, height=24 * config.heads + 70),
        vectors(say("inside.head_outputs"), dict(zip(names, heads[0, :, walk.position], strict=True)), say),
        vectors(
            say("inside.joined"),
            {"concat": walk.of_token(joined), "y": walk.of_token(change)},
            say,
            first_numbers("y", walk.of_token(change)),
        ),
        code(MultiHeadAttention.forward, attend),
    ]


def feed_forward(walk: Walk) -> list[Any]:
    say, config = walk.say, walk.network.config
    x, hidden, change = walk.tensors("normed" if config.norm == "before" else "input", "hidden", "change")
    activation = "ReLU" if config.activation == "relu" else "GELU"
    active = int((walk.of_token(hidden) > 0).sum())
    return [
        h("p", say("stop.feed_forward.text", width=config.width, size=config.feed_forward, active=active)),
        formula(f"h = {activation}(x W₁{' + b₁' * has_biases(walk)}),   y = h W₂{' + b₂' * has_biases(walk)}"),
        shape(say, hidden.shape, "positions", "numbers"),
        vectors(say("inside.hidden"), {"h": walk.of_token(hidden)}, say),
        vectors(
            say("inside.values"),
            {"x": walk.of_token(x), "y": walk.of_token(change)},
            say,
            first_numbers("y", walk.of_token(change)),
        ),
        code(FeedForward.forward),
    ]


def residual(walk: Walk) -> list[Any]:
    x, change, total = walk.tensors("input", "change", "sum")
    shown = {"x": walk.of_token(x), "y": walk.of_token(change), "x + y": walk.of_token(total)}
    return [
        h("p", walk.say("stop.sum.text", kept=float(shown["x"].norm()), added=float(shown["y"].norm()))),
        formula("x ← x + y"),
        shape(walk.say, total.shape, "positions", "width"),
        vectors(walk.say("inside.values"), shown, walk.say, *(first_numbers(*entry) for entry in shown.items())),
        code(Sublayer.forward),
    ]


def norm(walk: Walk) -> list[Any]:
    say, config, side = walk.say, walk.network.config, walk.stop.side
    if walk.stop.sublayer:
        before, after = walk.tensors("input" if config.norm == "before" else "sum", "normed")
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
    return [
        h(
            "p",
            say(f"stop.{config.norm_kind}_norm.text"),
            " ",
            say(f"stop.norm.{config.norm}" if walk.stop.sublayer else "stop.norm.last"),
        ),
        formula(rule),
        shape(say, after.shape, "positions", "width"),
        vectors(say("inside.values"), {"x": x, "y": y}, say, first_numbers("x", x), first_numbers("y", y)),
        code(make_norm, *[Sublayer.forward] * bool(walk.stop.sublayer)),
    ]
