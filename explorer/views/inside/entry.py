"""The stops before the layers: tokens or sound, embedding and position."""

from typing import Any

import numpy as np

from explorer.data.audio import DECIBELS, HOP, log_mel, padded_log_mel, power_spectrum
from explorer.messages import catalogue
from explorer.model.audio import AudioFrontEnd
from explorer.model.embedding import Embedding
from explorer.model.modes import Mode
from explorer.model.positions.sinusoidal import AddedPositions, Sinusoidal
from explorer.views.axes import matrix, numbered, time_ticks
from explorer.views.cell import vectors
from explorer.views.inside.equations import board_card
from explorer.views.inside.route import scheme_of
from explorer.views.inside.walk import Walk, code, first_numbers, formula, helpers_of, shape
from explorer.views.nodes import Node, h, table
from explorer.views.plots import figure, figure_card, line

NEAREST = 8


def tokens(walk: Walk) -> list[Any]:
    trace, say, encoder = walk.maps.trace, walk.say, walk.stop.side == "encoder"
    ids = trace.source.values.tolist() if encoder else walk.read
    labels = walk.labels if encoder else trace.tokenizer.labels(walk.read)
    rows = [[say("inside.token"), *labels], [say("inside.id"), *map(str, ids)]]
    return [
        h("p", say("stop.tokens.source" if encoder else "stop.tokens.target", size=len(trace.tokenizer))),
        formula(f"{labels[walk.column]} → {ids[walk.column]}"),
        shape(say, [len(ids)], "tokens"),
        h("div.card", table(rows, "table.numbers")),
        code(type(trace.tokenizer).split),
    ]


def sound(walk: Walk) -> list[Any]:
    source, say = walk.maps.trace.source, walk.say
    assert source.clip
    clip = source.clip
    parts = np.array_split(clip.samples, min(600, len(clip.samples)))
    peaks = [float(x) for part in parts for x in (part.min(), part.max())]
    wave = figure(
        [line(say("inside.wave"), np.linspace(0, clip.seconds, len(peaks)).round(4).tolist(), peaks, 0)],
        say("axis.seconds"),
        "",
    )
    start, stop = walk.maps.axis.seconds[walk.column : walk.column + 2]
    wave["layout"] |= {
        "showlegend": False,
        "shapes": [
            {"type": "rect", "x0": start, "x1": stop, "yref": "paper", "y0": 0, "y1": 1, "line": {"color": "#d55e00"}}
        ],
    }
    frames = clip.spectrogram.numpy().T[::-1]
    spectrum = matrix(frames, [str(band) for band in range(len(frames), 0, -1)], [])
    spectrum |= {"bottom": float(frames.min()), "top": float(frames.max()) + 1e-6}
    edges = [min(index * HOP / clip.seconds, 1) for index in range(frames.shape[1] + 1)]
    spectrum["columns"] = {
        "labels": [f"{index * HOP:.2f} s" for index in range(frames.shape[1])],
        "edges": edges,
        "ticks": time_ticks(clip.seconds),
    }
    return [
        h("p", say("stop.sound.text", rate=clip.config.rate, bands=clip.config.bands)),
        formula("P = mel · |FFT(25 ms)|²"),
        formula(
            "L = log₁₀ P,   x = (max(L, largest L − 8) + 4) / 4"
            if clip.config.padded
            else f"dB = 10 log₁₀(P / largest P),   x = 1 + 2 · max(dB, −{DECIBELS:g}) / {DECIBELS:g}"
        ),
        shape(say, source.values.shape, "frames", "bands"),
        figure_card(say("inside.wave"), say, figure=wave, height=130),
        figure_card(say("inside.spectrogram"), say, heatmap=spectrum, height=200),
        code(padded_log_mel) if clip.config.padded else code(power_spectrum, log_mel),
    ]


def convolutions(walk: Walk) -> list[Any]:
    (x,), source = walk.tensors("embedding"), walk.maps.trace.source
    return [
        h(
            "p",
            walk.say("stop.convolutions.text", frames=len(source.values), positions=len(source), stride=source.stride),
        ),
        formula("x = GELU(conv₂(GELU(conv₁(frames))))"),
        shape(walk.say, x.shape, "positions", "width"),
        vectors(walk.say("inside.values"), {"x": walk.of_token(x)}, walk.say, first_numbers("x", walk.of_token(x))),
        code(AudioFrontEnd.forward),
    ]


def embedding(walk: Walk) -> list[Any]:
    (row, x), config = walk.tensors("lookup", "embedding"), walk.network.config
    scaled = (
        f"x = E[id] · √{config.width} = E[id] · {walk.network.embedding.scale:.3g}"
        if config.scale_embeddings
        else "x = E[id]"
    )
    shown = {"E[id]": walk.of_token(row), "x": walk.of_token(x)}
    return [
        h("p", walk.say("stop.embedding.text"), config.scale_embeddings and " " + walk.say("stop.embedding.scaled")),
        formula(scaled),
        shape(walk.say, x.shape, "tokens", "width"),
        vectors(walk.say("inside.values"), shown, walk.say, *(first_numbers(*entry) for entry in shown.items())),
        nearest(walk),
        code(Embedding.forward),
    ]


def nearest(walk: Walk) -> Node:
    """The tokens whose rows of the table point most nearly the same way."""
    trace, rows = walk.maps.trace, walk.network.embedding.table.detach()
    token = int(trace.source.values[walk.column]) if walk.stop.side == "encoder" else walk.read[walk.column]
    cosines = rows @ rows[token] / (rows.norm(dim=1) * rows[token].norm()).clamp(min=1e-9)
    best, others = cosines.index_fill(0, rows.new_tensor([token]).long(), -2).topk(min(NEAREST, len(rows) - 1))
    cells = [[walk.say("inside.token"), *map(trace.tokenizer.label, others.tolist())]]
    cells.append([walk.say("inside.cosine"), *(f"{cosine:.2f}" for cosine in best.tolist())])
    title = walk.say("inside.nearest", token=trace.tokenizer.label(token))
    return board_card(title, table(cells, "table.numbers#nearest"), h("p.hint", walk.say("inside.nearest_text")))


def positions(walk: Walk) -> list[Any]:
    """A scheme's words are `stop.positions.NAME` and, if it has one, `stop.positions.NAME.formula`."""
    say, config, side = walk.say, walk.network.config, walk.stop.side
    name, scheme = config.encoder_positions if side == "encoder" else config.positions, scheme_of(walk.network, side)
    x, total, *mode = walk.tensors("embedding", f"{side}.0.self.input", *["mode"] * (side == "decoder"))
    shown, terms, table_card = {"x": walk.of_token(x)}, ["x"], None
    if isinstance(scheme, AddedPositions):
        shown[f"P[{walk.position}]"] = walk.tensors("positions")[0][walk.position]
        terms.append("P[p]")
        first = max(walk.position - 20, 0)
        rows = scheme.table[first : first + 40].detach().cpu()
        spec = matrix(rows, [str(first + index) for index in range(len(rows))], numbered(config.width))
        spec["focus"] = walk.position - first
        table_card = figure_card(say("inside.position_table"), say, heatmap=spec, height=260)
    if has_mode := bool(mode) and bool(mode[0].any()):
        shown[say("inside.mode")] = mode[0]
        terms.append(say("inside.mode"))
    if stretched := side == "decoder" and walk.picked[0] is Mode.CTC:
        shown[say("inside.stretched")] = walk.of_token(walk.tensors("stretched")[0])
        terms.append(say("inside.stretched"))
    shown[f"LayerNorm({say('inside.sum')})" if config.embedding_norm else say("inside.sum")] = walk.of_token(total)
    own = walk.beside_built_in("positions", "sinusoidal_positions") if isinstance(scheme, Sinusoidal) else []
    rule = catalogue(say.language).get(f"stop.positions.{name}.formula")
    return [
        h("p", say(f"stop.positions.{name}"), has_mode and " " + say("stop.positions.mode")),
        stretched and h("p", say("stop.positions.stretched")),
        formula(("x ← LayerNorm({})" if config.embedding_norm else "x ← {}").format(" + ".join(terms))),
        rule and formula(rule.format(base=config.position_base, width=config.width)),
        rule and config.position_base != 10_000 and h("p", say("stop.positions.base", base=config.position_base)),
        own,
        shape(say, total.shape, "positions", "width"),
        vectors(say("inside.values"), shown, say, *(first_numbers(*entry) for entry in shown.items())),
        table_card,
        code(type(scheme).add if table_card else type(scheme).in_attention, *helpers_of(scheme) * (not own)),
    ]
