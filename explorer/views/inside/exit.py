"""The stops after the layers: the output distribution, each layer's own guess, and the masks of a batch."""

from typing import Any

import torch
from torch import Tensor

from explorer.analysis.lens import layer_guesses
from explorer.data.batching import pad
from explorer.model.embedding import Embedding
from explorer.model.masks import look_ahead_mask, padding_mask
from explorer.model.modes import Mode
from explorer.model.probe import Probe
from explorer.own_code.decoder import OwnDecoder
from explorer.views.axes import matrix
from explorer.views.cell import vectors
from explorer.views.inside.equations import Tokens, board_card
from explorer.views.inside.matrices import board_of
from explorer.views.inside.walk import Walk, code, formula, own_source, shape
from explorer.views.nodes import Node, bar, h, percent, table
from explorer.views.plots import figure_card


@torch.inference_mode()
def logits_of(walk: Walk, states: Tensor) -> Tensor:
    return walk.network.embedding.logits(states.to(walk.network.embedding.table.device)).cpu()


def projection(walk: Walk) -> str:
    config = walk.network.config
    rows = "Eᵀ" if config.tie_output else "Uᵀ"
    return rows + f" / √{config.width}" * config.scale_output + " + b" * config.output_bias


def softmax(walk: Walk) -> list[Any]:
    say, (states,) = walk.say, walk.tensors("output")
    logits = logits_of(walk, states)
    own, allowed, label = walk.of_token(logits), walk.of_token(walk.allowed(logits)), walk.written_label
    best, tokens = own.softmax(dim=-1).topk(min(8, len(own)))
    rows = [
        [label(token) + " ✗" * (not allowed[token]), f"{own[token]:.2f}", h("span.choice", bar(share), percent(share))]
        for share, token in zip(best.tolist(), tokens.tolist(), strict=True)
    ]
    board, embedding = board_of(walk), walk.network.embedding
    is_plain = embedding.output_table is None and embedding.output_bias is None
    likeliest = Tokens(range(len(tokens)), list(map(label, tokens.tolist())), len(own))
    product: list[Any] = [board.matrix("x", walk.of_token(states) * embedding.output_scale), "×"]
    product += [board.matrix("Eᵀ", embedding.table[tokens].T, columns=likeliest), "="]
    product.append(board.matrix("logits", own[tokens], columns=likeliest))
    unused = walk.picked[0] is not Mode.AR and walk.read[walk.column] == walk.picked[1][walk.column].written
    return [
        h(
            "p",
            say("stop.softmax.text" if walk.network.config.tie_output else "stop.softmax.untied", size=len(own)),
            unused and " " + say("stop.softmax.unused"),
        ),
        formula(f"logits = x {projection(walk)},   p = softmax(logits)"),
        shape(say, logits.shape, "positions", "vocabulary"),
        vectors(say("inside.values"), {"x": walk.of_token(states)}, say),
        board.printed and is_plain and board_card(say("matrices.logits"), board.equation(product, "product")),
        h("div.card", table([[say("inside.token"), "logit", "p"], *rows], "table.numbers")),
        not allowed[tokens].all() and h("p.hint", say("stop.banned")),
        isinstance(decoder := walk.maps.trace.decoder, OwnDecoder) and own_source(decoder.own),
        code(Embedding.logits, Embedding.project),
    ]


def lens(walk: Walk) -> list[Any]:
    say, tokenizer, count = walk.say, walk.maps.trace.tokenizer, len(walk.network.decoder)
    rows: list[list[Any]] = [[say("player.reads"), *walk.labels]]

    def chips(probabilities: Tensor, allowed: Tensor) -> list[Node]:
        best, tokens = probabilities[0].max(dim=-1)
        return [
            h(
                "span.chip.written",
                walk.written_label(token) + " ✗" * (not allowed[0, slot, token]),
                h("small", percent(share)),
                style=f"--share:{share:.3f}",
            )
            for slot, (share, token) in enumerate(zip(best.tolist(), tokens.tolist(), strict=True))
        ]

    for layer, probabilities in enumerate(layer_guesses(walk.maps.trace.replay, walk.read, walk.picked[0]).split(1)):
        allowed = walk.allowed(probabilities)
        rows.append([say("player.layer", number=layer + 1), *chips(probabilities, allowed)])
    if overruled := not allowed.gather(-1, probabilities.argmax(dim=-1, keepdim=True)).all():
        rows.append([say("inside.allowed"), *chips(probabilities.where(allowed, -1), allowed)])
    return [
        h("p", say("stop.lens.text")),
        formula(f"pₗ = softmax(norm(xₗ) {projection(walk)})"),
        shape(say, (count, len(walk.labels), len(tokenizer)), "layers", "positions", "vocabulary"),
        h("div.card", table(rows, "table.lens")),
        h("p.hint", say("stop.banned"), overruled and " " + say("stop.lens.allowed"), hidden="✗" not in str(rows)),
        code(Embedding.logits, Embedding.project),
    ]


@torch.inference_mode()
def masks(walk: Walk) -> list[Any]:
    """A batch of two: the start of the final output, and the same cut shorter and padded."""
    say, trace = walk.say, walk.maps.trace
    memory, read = trace.replay.memory, (trace.tokenizer.begin, *(trace.output.tokens[:5] or [trace.tokenizer.end]))
    lengths = len(read), max(len(read) // 2, 1)
    tokens, is_real = (
        tensor.to(memory.states.device) for tensor in pad([torch.tensor(read[:length]) for length in lengths])
    )
    both, cards = memory.select(torch.tensor([0, 0], device=tokens.device)), []
    for mode, name in ((Mode.EXACT, "inside.padding_mask"), (Mode.AR, "inside.look_ahead_mask")):
        probe = Probe(("decoder.mask",))
        walk.network.decode(tokens, both, mode, is_real, probe=probe)
        visible = probe.seen["decoder.mask"].expand(2, 1, len(read), len(read))[:, 0].cpu()
        for row, length in enumerate(lengths):
            labels = [*trace.tokenizer.labels(read[:length]), *["PAD"] * (len(read) - length)]
            spec = matrix(torch.where(visible[row], 1.0, torch.nan), labels, labels, top=2.5)
            spec |= {"masked_text": say("player.masked"), "printed": False}
            cards.append(figure_card(say(name, number=row + 1), say, heatmap=spec, height=190))
    own = walk.parts.get("look_ahead_mask")
    return [
        h("p", say("stop.masks.text")),
        formula("score = −∞  ⇒  weight = exp(−∞) / Σ = 0"),
        shape(say, visible.shape, "examples", "positions", "positions"),
        own and h("p.note", say("code.stop", names=own.name)),
        h("div.grid.two", cards),
        [own_source(own), code(padding_mask)] if own else code(padding_mask, look_ahead_mask),
    ]
