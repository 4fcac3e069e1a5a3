"""Attention and the feed-forward network as courses write them: whole matrices, one operation at a time."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from explorer.inference.replay import attended
from explorer.model.attention import MultiHeadAttention
from explorer.model.layers import FeedForward
from explorer.views.inside.equations import PRINTED_WIDTH, Board, Tokens, around, board_card
from explorer.views.inside.walk import Walk
from explorer.views.nodes import Node, h, select
from explorer.views.payloads import Matrix

MOST_HEADS = 3  # that are drawn before they are joined


def board_of(walk: Walk) -> Board:
    return Board(printed=walk.network.config.width <= PRINTED_WIDTH)


def source_tokens(walk: Walk, position: int) -> Tokens:
    axis = walk.maps.axis
    shown, labels = around(position, len(axis.source)), axis.labels(walk.say)
    return Tokens(shown, [labels[at - 1] for at in np.searchsorted(axis.starts, shown, side="right")], len(axis.source))


def own_tokens(walk: Walk) -> Tokens:
    """Those around the followed one."""
    if walk.stop.side == "encoder":
        return source_tokens(walk, walk.position)
    shown = around(walk.position, len(walk.labels))
    return Tokens(shown, [walk.labels[at] for at in shown], len(walk.labels))


@torch.inference_mode()
def recorded(walk: Walk, head: int, rows: Tokens) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The sublayer's tensors by their full names, and this head's [query, key] tables for the rows shown."""
    replay, place = walk.maps.trace.replay, walk.place
    names = [f"{place}.{name}" for name in ("input", "normed", "query", "key", "value", "heads", "joined", "change")]
    names += [f"{place}.rotated_query", f"{place}.rotated_key"]
    if walk.stop.side == "encoder":  # over sound, the tables of all rows and heads would be very large
        scored = replay.encoder_self_attention(
            walk.layer, slice(head, head + 1), slice(rows.shown.start, rows.shown.stop)
        )
        return replay.encoder(*names), {name: x[0, 0] for name, x in scored.items()}
    tables = {f"{place}.{name}": name for name in ("products", "bias", "scores", "weights")}
    seen = replay.kept | replay.decoder(walk.read, walk.picked[0], *names, *tables, "decoder.mask")
    return seen, {name: rows.of(seen[full][0, head]) for full, name in tables.items() if full in seen}


def attention_matrices(walk: Walk) -> list[Any]:
    """What the user's own parts compute on the way cannot be seen, so those have none."""
    if walk.parts.keys() & {"attention", "split_heads", "join_heads"}:
        return []
    say, config, board, rows, place = walk.say, walk.network.config, board_of(walk), own_tokens(walk), walk.place
    head, cross = min(walk.head, config.heads - 1), walk.stop.sublayer == "cross"
    module = walk.network.get_submodule(f"{place}_attention")
    assert isinstance(module, MultiHeadAttention)
    seen, tables = recorded(walk, head, rows)
    row, size = rows.shown.index(walk.position), seen[f"{place}.query"].size(-1)
    keys = source_tokens(walk, int(tables["weights"][row].argmax())) if cross else rows
    x = board.matrix("X", rows.of(seen[f"{place}.{'normed' if config.norm == 'before' else 'input'}"][0]), rows)
    memory = (
        board.matrix(say("matrices.encoded"), keys.of(walk.maps.trace.replay.memory.states[0]), keys) if cross else x
    )

    def projection(name: str, letter: str, given: Matrix, tokens: Tokens) -> Node:
        linear, own = module.get_submodule(name), slice(head * size, (head + 1) * size)
        assert isinstance(linear, nn.Linear)
        result = board.matrix(letter, tokens.of(seen[f"{place}.{name}"][0, head]), tokens)
        return board.linear(given, f"_{letter}", linear.weight[own], linear.bias[own], result, row * (tokens is rows))

    def table(name: str, values: Tensor) -> Matrix:
        return board.matrix(name, keys.of(values.T).T, rows, keys)

    turned = "R " * (f"{place}.rotated_query" in seen)
    query, key = (attended(seen, place, name)[0, head] for name in ("query", "key"))
    products, scores, weights = (
        table("QKᵀ", tables["products"]),
        table("S", tables["scores"]),
        table("A", tables["weights"]),
    )
    cell = row, int(keys.of(tables["weights"][row]).argmax())
    pair: list[Matrix | str] = [board.matrix(f"{turned}Q", rows.of(query), rows), "×"]
    pair.append(board.matrix(f"({turned}K)ᵀ" if turned else "Kᵀ", keys.of(key).T, columns=keys))
    root = f"/ √{size}" * config.scale_scores
    bias: list[Matrix | str] = [f"{root} +", table("bias", tables["bias"]), "="] if "bias" in tables else [f"{root} ="]
    mask = seen.get("decoder.mask") if walk.stop.sublayer == "self" else None
    if mask is not None:
        hidden = torch.zeros_like(tables["scores"]).masked_fill(~rows.of(mask), -math.inf)
        masked = table("S + M", tables["scores"] + hidden)
        masking = board.equation([scores, "+", table("M", hidden), "=", masked], "cell", "{0} + {1}", cell)
    mixes = [board.matrix(f"Z{n + 1}", rows.of(z), rows) for n, z in enumerate(seen[f"{place}.heads"][0])]
    value = board.matrix("V", keys.of(seen[f"{place}.value"][0, head]), keys)
    joined, y = (
        board.matrix(name, rows.of(seen[f"{place}.{it}"][0]), rows) for name, it in (("Z", "joined"), ("Y", "change"))
    )
    side_by_side: list[Matrix | str] = [part for mix in mixes[:MOST_HEADS] for part in ("|", mix)][1:]
    steps = {
        "project_cross" if cross else "project": [
            projection("query", "Q", x, rows),
            projection("key", "K", memory, keys),
            projection("value", "V", memory, keys),
        ],
        "match": [turned and h("p", say("cell.rotated")), board.equation([*pair, "=", products], "product", cell=cell)],
        "scale": (root or len(bias) > 1)
        and board.equation([products, *bias, scores], "cell", f"{{0}} {root}" + " + {1}" * (len(bias) > 1), cell),
        "mask": mask is not None and masking,
        "softmax": board.equation([scores if mask is None else masked, "→", weights], "softmax", cell=cell),
        "mix": board.equation([weights, "×", value, "=", mixes[head]], "product", cell=(row, 0)),
        "join": board.equation(
            [*side_by_side, "| … =" if len(mixes) > MOST_HEADS else "=", joined], "join", cell=(row, 0)
        ),
        "output": board.linear(joined, "_O", module.output.weight, module.output.bias, y, row),
    }
    heads = {number: say("player.head", number=number + 1) for number in range(config.heads)}
    shown = [(name, content) for name, content in steps.items() if content]
    return [
        h(
            "div.wraps",
            select(say("player.heads"), "inside.head", heads, head),
            h("span.hint.grows", say("matrices.hint" if board.printed else "matrices.hint_corner")),
        ),
        h(
            "div.boards",
            (
                board_card(f"{number}. {say(f'matrices.{name}')}", content)
                for number, (name, content) in enumerate(shown, 1)
            ),
            data_about=heads[head],
        ),
    ]


def feed_forward_matrices(walk: Walk, x: Tensor, hidden: Tensor, change: Tensor) -> Node | None:
    """Only for a model whose numbers can be printed."""
    board, rows, module = board_of(walk), own_tokens(walk), walk.network.get_submodule(walk.place)
    assert isinstance(module, FeedForward)
    if not board.printed or walk.network.config.activation != "relu" or walk.network.config.gated:
        return None
    with torch.inference_mode():
        expanded = module.expand(x.to(module.expand.weight.device))
    named = {"X": x, "X W₁ + b₁": expanded, "H": hidden, "Y": change}
    given, wide, active, y = (board.matrix(name, rows.of(it[0]), rows) for name, it in named.items())
    row = rows.shown.index(walk.position)
    return board_card(
        walk.say("matrices.feed_forward"),
        board.linear(given, "₁", module.expand.weight, module.expand.bias, wide, row),
        board.equation([wide, "→ ReLU →", active], "cell", "max({0}, 0)", (row, 0)),
        board.linear(active, "₂", module.contract.weight, module.contract.bias, y, row),
    )
