"""The parts of a lane that do not change from pass to pass: its decoder and options, and its output."""

import math
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from explorer.decoding.importance import log_probability
from explorer.decoding.trace import Trace
from explorer.messages import Voice
from explorer.settings import settings_of
from explorer.views.maps import Maps
from explorer.views.nodes import Node, bar, field, h, percent, select

PER_INPUT = ("length", "slots")  # options that make sense for one input only; they live in a lane's `hand`
PAGE_LIMITS = {"width": 8, "passes": 20, "candidates": 5}  # beyond these, a lane cannot be read


@dataclass(frozen=True)
class Lane:
    maps: Maps
    original: Trace | None = None  # without the user's edits and with every head on

    @property
    def trace(self) -> Trace:
        return self.maps.trace


def family(trace: Trace, say: Voice) -> str:
    name = trace.decoder.name
    return say("family.both" if name == "draft-verify" else "family.nat" if trace.decoder.needs_nat else "family.ar")


def decoder_name(name: str, say: Voice) -> str:
    return say(f"decoder.{name}")


def header(trace: Trace, index: int, decoders: list[str], say: Voice) -> list[Node]:
    """With no `decoders` to choose from, as in an exported page, the options are only named."""
    decoder, path = trace.decoder, f"lanes.{index}"
    settings = [setting for setting in settings_of(type(decoder)).values() if setting.low is not None]
    title = h("h2", family(trace, say))
    if not decoders:
        values = [
            f"{say(f'setting.{decoder.name}.{s.name}')} {getattr(decoder, s.name)}"
            for s in settings
            if getattr(decoder, s.name) is not None
        ]
        return [title, h("span", " · ".join([decoder_name(decoder.name, say), *values]))]
    chosen = {f"picks.{index}": None, "lane": index}
    choice = select(
        say("lane.decoder", number=index + 1),
        f"{path}.decoder",
        {name: decoder_name(name, say) for name in decoders},
        decoder.name,
        also={f"{path}.options": {}, f"{path}.hand": {}, "step": 1, **chosen},
        title=say(f"decoder.{decoder.name}.hint"),
    )
    fields = []
    for setting in settings:
        limited = replace(
            setting, high=PAGE_LIMITS.get(setting.name, setting.high), name=f"{decoder.name}.{setting.name}"
        )
        bind = f"{path}.{'hand' if setting.name in PER_INPUT else 'options'}.{setting.name}"
        auto = str(len(trace.pick()[1])) if setting.optional else None
        fields.append(
            field(
                limited,
                bind,
                getattr(decoder, setting.name),
                say,
                placeholder=auto,
                also=chosen | {f"{path}.hand.edits": None},
            )
        )
    if reference := getattr(decoder, "reference", None):
        text = h(
            "input.grows",
            value=trace.tokenizer.join(reference),
            bind=f"{path}.hand.reference",
            also=chosen | {f"{path}.hand.prefix": None},
        )
        fields.append(h("label.field.grows", h("span", say("lane.reference")), text))
    return [title, choice, *fields]


def lengths(trace: Trace, index: int, live: bool, say: Voice) -> list[Node]:
    """The length predictor's distribution around its peak. A click forces that length."""
    if not trace.lengths:
        return []
    peak, used = trace.likeliest_length, len(trace.pick(0 if trace.decoder.name == "draft-verify" else None)[1])
    first, buttons = max(min(peak - 2, len(trace.lengths) - 6), 1), []
    for length in range(first, min(first + 5, len(trace.lengths) - 1)):
        share = trace.lengths[length]
        force = {f"lanes.{index}.hand": {"length": length}, f"picks.{index}": None, "lane": index}
        can_force = live and hasattr(trace.decoder, "length")
        parts = h("b", str(length)), bar(share), percent(share)
        attributes: dict[str, Any] = (
            {"set": force, "title": say("lane.force_length", length=length)} if can_force else {"disabled": True}
        )
        buttons.append(h("button.choice", parts, aria_pressed=str(length == used).lower(), **attributes))
    return [h("span.side", say("lane.length")), h("div.wraps.lengths", buttons)]


def marked(tokens: list[str], other: list[str]) -> list[Node]:
    same = {
        at
        for block in SequenceMatcher(None, tokens, other, autojunk=False).get_matching_blocks()
        for at in range(block.a, block.a + block.size)
    }
    return [h("span.word" if at in same else "mark.word", token) for at, token in enumerate(tokens)]


def chance(trace: Trace, say: Voice) -> Node | None:
    """Of the whole output, as the ranking of heads measures it. Mask-Predict's passes have no one probability."""
    if trace.decoder.name == "mask-predict":
        return None
    return h("small", "p = ", percent(math.exp(log_probability(trace, trace.replay.off))), title=say("lane.chance"))


def footer(lane: Lane, index: int, live: bool, say: Voice) -> list[Node]:
    trace, original = lane.trace, lane.original
    nodes = [*lengths(trace, index, live, say), h("span.side", say("lane.final"))]
    if original is None:
        return [*nodes, h("div.output", trace.text or h("i", say("lane.empty")))]
    nodes.append(
        h(
            "div.output",
            marked(trace.tokens, original.tokens),
            chance(trace, say),
        )
    )
    buttons = []
    prefix = getattr(trace.decoder, "prefix", ())
    if live and (prefix or getattr(trace.decoder, "edits", ())):
        undo = {f"lanes.{index}.hand.{name}": None for name in ("prefix", "edits", *["length"] * (not prefix))}
        buttons.append(h("button.small", say("lane.undo"), set=undo | {f"picks.{index}": None}))
    if live and prefix and trace.decoder.name != "teacher-forced" and original.output.tokens:
        teacher = {
            "decoder": "teacher-forced",
            "options": {},
            "hand": {"reference": original.output.tokens, "prefix": prefix},
        }
        buttons.append(
            h("button.small", say("lane.beside_teacher"), set={f"lanes.{1 - index}": teacher, "picks": [None, None]})
        )
    held = getattr(trace.decoder, "edits", ()) and h("small", say("lane.at_length", length=len(original.tokens)))
    before = h("div.output.original", marked(original.tokens, trace.tokens), held, chance(original, say), buttons)
    return [*nodes, h("span.side", say("lane.original")), before]
