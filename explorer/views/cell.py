"""The arithmetic of one cell of a heatmap, from the model's own tensors."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from explorer.inference.replay import Head, attended
from explorer.messages import Voice
from explorer.model.attention import attention
from explorer.model.probe import Probe
from explorer.own_code.parts import parts_of
from explorer.views.axes import matrix, numbered
from explorer.views.maps import Maps
from explorer.views.nodes import Node, h
from explorer.views.plots import figure_card

SHOWN_VALUES = 4
RECORDED = "query key value rotated_query rotated_key products bias scores weights heads".split()


@dataclass(frozen=True)
class AttentionRow:
    """One query of one head, against every key."""

    query: Tensor  # [head width]
    keys: Tensor  # [key, head width]
    values: Tensor
    products: Tensor  # [key]
    bias: Tensor | None
    scores: Tensor
    visible: Tensor
    weights: Tensor
    output: Tensor  # [head width]
    own_weights: Tensor | None = None  # if the user's function attended; the rest is then what the formula gives


def attention_row(maps: Maps, head: Head, step: int, hypothesis: int, position: int) -> AttentionRow:
    replay, place, number = maps.trace.replay, head.place, head.head
    if head.kind == "encoder":
        with torch.inference_mode():
            scored = replay.encoder_self_attention(head.layer, slice(number, number + 1), slice(position, position + 1))
        seen, row = replay.kept, {name: tensor[0, 0, 0] for name, tensor in scored.items()}
    else:
        mode, slots = maps.trace.pick(step, hypothesis)
        names = [f"{place}.{name}" for name in RECORDED]
        seen = replay.kept | replay.decoder(tuple(slot.read for slot in slots), mode, *names, "decoder.mask")
        row = {
            name: seen[f"{place}.{name}"][0, number, position]
            for name in ("products", "bias", "scores", "weights")
            if f"{place}.{name}" in seen
        }
    query, keys = (attended(seen, place, name)[0, number].cpu() for name in ("query", "key"))
    values, output = (seen[f"{place}.{name}"][0, number].cpu() for name in ("value", "heads"))
    mask = seen.get("decoder.mask") if head.kind == "decoder" else None  # one example has no padding to hide
    visible = torch.ones(len(keys), dtype=torch.bool) if mask is None else mask[position].cpu()
    own_weights = None
    if "attention" in parts_of(replay.network):
        own_weights, probe = row["weights"].cpu(), Probe(record=("",))
        attention(query[position, None], keys, values, visible, probe=probe)
        row = {name: tensor[0] for name, tensor in probe.seen.items()}
    products, scores, weights = (row[name].cpu() for name in ("products", "scores", "weights"))
    return AttentionRow(
        query[position],
        keys,
        values,
        products,
        row["bias"].cpu() if "bias" in row else None,
        scores,
        visible,
        weights,
        output[position],
        own_weights,
    )


def vectors(title: str, named: dict[str, Tensor], say: Voice, *below: Node) -> Node:
    """A few vectors of one length, one above the other."""
    values = torch.stack(list(named.values())).float().cpu().numpy()
    spec = matrix(values, list(named), numbered(values.shape[1]))
    legend = h("small.signed", f"−{spec['top']:g}", h("span.ramp"), f"+{spec['top']:g}")
    return figure_card(title, say, legend, below, heatmap=spec, height=26 * len(named) + 28)


def explain_cell(maps: Maps, head: Head, step: int, hypothesis: int, cell: tuple[int, int], say: Voice) -> list[Node]:
    trace, axis, (line, column) = maps.trace, maps.axis, cell
    mode, slots = trace.pick(step, hypothesis)
    read = trace.read_labels(mode, [slot.read for slot in slots])
    asking = axis.labels(say)[line] if head.kind == "encoder" else read[line]
    labels = read if head.kind == "decoder" else axis.labels(say)
    row = attention_row(maps, head, step, hypothesis, axis.positions(line)[0] if head.kind == "encoder" else line)
    pooled = range(column, column + 1) if head.kind == "decoder" else axis.positions(column)
    key = pooled[int(row.weights[pooled.start : pooled.stop].argmax())]

    def label(position: int) -> str:
        return labels[
            position if head.kind == "decoder" else int(np.searchsorted(axis.starts, position, side="right")) - 1
        ]

    product, score, weight = (float(numbers[key]) for numbers in (row.products, row.scores, row.weights))
    size, config = len(row.query), maps.config
    scaling = f"{product:.3f} / √{size}" if config.scale_scores else f"{product:.3f}"
    scaling += "" if row.bias is None else f" + {float(row.bias[key]):.3f}"
    parts = {"q": row.query, "k": row.keys[key], "q × k": row.query * row.keys[key]}
    rotated = head.kind != "cross" and "encoder.0.self.rotated_key" in trace.replay.kept
    queries, total = (
        len(axis.positions(line)) if head.kind == "encoder" else 1,
        maps.sheet(head, step, hypothesis)[cell],
    )
    sum_of = say("cell.pooled", count=len(pooled), total=total) if len(pooled) > 1 else ""
    mean_of = say("cell.pooled_queries", count=queries) if queries > 1 else ""
    used = row.weights if row.own_weights is None else row.own_weights
    ending = f"softmax → {weight:.3f}" if row.visible[key] else f"{say('player.masked')} → 0"
    return [
        h("p.formula#cell-summary", f"q · k = {product:.3f} → {say('cell.score')} {score:.3f} → {ending}"),
        h(
            "p",
            say(f"cell.{head.kind}", query=asking, key=labels[column], layer=head.layer + 1),
            rotated and " " + say("cell.rotated"),
        ),
        *[h("p.note#cell-own", say("code.cell", own=float(used[key]), built_in=weight))] * (used is not row.weights),
        h("p.note#cell-total", sum_of, " ", mean_of, hidden=not (sum_of or mean_of)),
        vectors(say("cell.product"), parts, say, h("p.formula#cell-product", f"q · k = Σ (q × k) = {product:.3f}")),
        h(
            "div.card",
            h("h3", say("cell.scale")),
            h(
                "p.formula#cell-score",
                f"{say('cell.score')} = {scaling}" + f" = {score:.3f}" * (config.scale_scores or row.bias is not None),
            ),
            h(
                "p",
                say("cell.scaled" if config.scale_scores else "cell.unscaled"),
                " " + say("cell.bias") if row.bias is not None else None,
            ),
            h("p", say("cell.visible" if row.visible[key] else "cell.masked")),
        ),
        softmax(row, key, weight, [label(position) for position in range(len(row.weights))], say),
        mixture(
            replace(row, weights=used, visible=row.visible | (used != 0)),
            {f"{used[at]:.2f} × v({at + 1}: {label(at)})": at for at in strongest(used, row.visible)},
            head in trace.replay.off,
            say,
        ),
    ]


def strongest(weights: Tensor, visible: Tensor) -> list[int]:
    return list(weights.topk(min(SHOWN_VALUES, int((visible | (weights != 0)).sum()))).indices.tolist())


def softmax(row: AttentionRow, key: int, weight: float, labels: list[str], say: Voice) -> Node:
    """The largest score is taken off first, as the softmax itself does: it changes no ratio."""
    largest = float(row.scores.where(row.visible, row.scores.min()).max())
    powers = (row.scores - largest).exp().where(row.visible, 0)
    shown = sorted({*row.weights.topk(min(11, len(labels))).indices.tolist(), key})
    cells = [
        [say("cell.key"), *(labels[at] for at in shown)],
        [say("cell.score"), *(f"{row.scores[at]:.2f}" if row.visible[at] else "−∞" for at in shown)],
        [f"exp({say('cell.score')} − max)", *(f"{powers[at]:.3f}" for at in shown)],
        [say("cell.weight"), *(f"{row.weights[at]:.3f}" for at in shown)],
    ]
    body = (
        h(
            "tr",
            h("th", name, scope="row"),
            (h("td.chosen" if at == key else "td", text) for at, text in zip(shown, texts, strict=True)),
        )
        for name, *texts in cells
    )
    return h(
        "div.card",
        h("h3", say("cell.softmax")),
        h("div.scrolls", h("table.numbers", h("tbody", body)), tabindex=0),
        len(shown) < len(labels) and h("small", say("cell.strongest", shown=len(shown), count=len(labels))),
        h(
            "p.formula#cell-weight",
            f"{say('cell.weight')} = {float(powers[key]):.3f} / {math.fsum(powers.tolist()):.3f} = {weight:.3f}",
        ),
    )


def mixture(row: AttentionRow, shown: dict[str, int], off: bool, say: Voice) -> Node:
    weighted = row.weights[:, None] * row.values
    parts = {name: weighted[at] for name, at in shown.items()}
    rest = [at for at in range(len(weighted)) if at not in shown.values() and row.visible[at]]
    parts |= {say("cell.others", count=len(rest)): weighted[rest].sum(dim=0)} if rest else {}
    return vectors(
        say("cell.mix"), parts | {say("cell.output"): row.output}, say, h("p", say("cell.off" if off else "cell.mixed"))
    )
