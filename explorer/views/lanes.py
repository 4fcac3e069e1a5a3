"""The parts of a lane that do not change from pass to pass: its decoder and options, and its output."""

import math
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from explorer.analysis.ranking import log_probability
from explorer.decoding import DECODERS
from explorer.decoding.decoder import Decoder
from explorer.decoding.teacher_forced import TeacherForced
from explorer.inference.trace import Trace
from explorer.messages import Voice
from explorer.model.modes import Mode
from explorer.own_code.decoder import OwnDecoder
from explorer.own_code.parts import parts_of
from explorer.settings import settings_of
from explorer.views.maps import Maps
from explorer.views.nodes import Node, bar, field, h, percent, select


@dataclass(frozen=True)
class Lane:
    maps: Maps
    original: Maps | None = None  # without the user's edits or code, and with every head on

    @property
    def trace(self) -> Trace:
        return self.maps.trace


def family(trace: Trace, say: Voice) -> str:
    modes = {step.mode for step in trace.steps}
    return say("family.nat" if Mode.AR not in modes else "family.both" if len(modes) > 1 else "family.ar")


def starting_afresh(index: int) -> dict[str, Any]:
    """The changes to the scene that drop the user's edits in a lane."""
    edits = {f"lanes.{index}.per_input.{name}": None for name in ("prefix", "unchanged", "edits", "held")}
    return edits | {f"undo.{index}": [], f"picks.{index}": None, "lane": index}


def choosing(index: int) -> dict[str, Any]:
    """The changes to the scene that go with choosing another decoder for a lane."""
    path = f"lanes.{index}"
    emptied: dict[str, Any] = {f"{path}.options": {}, f"{path}.per_input": {}, f"undo.{index}": []}
    return emptied | {f"picks.{index}": None, "step": 1, "lane": index}


def decoder_name(name: str, say: Voice) -> str:
    return say(f"decoder.{name}") if name in DECODERS else say("code.yours", name=name)


def options_in_words(decoder: Decoder, say: Voice) -> list[str]:
    """The numbers that it was given."""
    values = {it.name: getattr(decoder, it.name) for it in settings_of(type(decoder)).values() if it.low is not None}
    return [
        f"{name if isinstance(decoder, OwnDecoder) else say(f'setting.{decoder.name}.{name}')} {value}"
        for name, value in values.items()
        if value is not None
    ]


def header(trace: Trace, index: int, decoders: list[str], say: Voice) -> list[Node]:
    """With no `decoders` to choose from, as in an exported page, the options are only named."""
    decoder, path = trace.decoder, f"lanes.{index}"
    settings = [setting for setting in settings_of(type(decoder)).values() if setting.low is not None]
    title, is_own = h("h2", family(trace, say)), isinstance(decoder, OwnDecoder)
    if not decoders:
        return [title, h("span", " · ".join([decoder_name(decoder.name, say), *options_in_words(decoder, say)]))]
    chosen = {f"picks.{index}": None, "lane": index}
    choice = select(
        say("lane.decoder", number=index + 1),
        f"{path}.decoder",
        {name: decoder_name(name, say) for name in decoders},
        decoder.name,
        also=choosing(index),
        title=say("code.decoder_hint" if is_own else f"decoder.{decoder.name}.hint"),
    )
    fields = []
    for setting in settings:
        limited = replace(setting, high=setting.in_page or setting.high, name=f"{decoder.name}.{setting.name}")
        bind = f"{path}.{'per_input' if setting.is_length else 'options'}.{setting.name}"
        auto = str(len(trace.pick()[1])) if setting.optional else None
        also = starting_afresh(index) if setting.is_length else chosen
        label = setting.name * is_own
        fields.append(field(limited, bind, getattr(decoder, setting.name), say, label, placeholder=auto, also=also))
    if reference := getattr(decoder, "reference", None):
        text = h(
            "input.grows",
            value=trace.tokenizer.join(reference),
            bind=f"{path}.per_input.reference",
            also=starting_afresh(index),
        )
        fields.append(h("label.field.grows", h("span", say("lane.reference")), text))
    return [title, choice, *fields]


def lengths(trace: Trace, index: int, live: bool, say: Voice) -> list[Node]:
    """The length predictor's distribution around its peak. A click forces that length."""
    if not trace.lengths:
        return []
    peak, used = trace.likeliest_length, len(trace.pick(0 if trace.steps[0].role == "draft" else None)[1])
    first, buttons = max(min(peak - 2, len(trace.lengths) - 6), 1), []
    for length in range(first, min(first + 5, len(trace.lengths) - 1)):
        share = trace.lengths[length]
        force = starting_afresh(index) | {f"lanes.{index}.per_input.length": length}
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
    """Of the whole output, as the ranking of heads measures it. One that no single pass wrote has none."""
    written = [
        slot.written for slot in trace.pick()[1] if slot.written != trace.tokenizer.end and slot.mark != "dropped"
    ]
    if written != trace.output.tokens or any(step.role == "refine" for step in trace.steps):
        return None
    return h("small", "p = ", percent(math.exp(log_probability(trace, trace.replay.off))), title=say("lane.chance"))


def footer(lane: Lane, index: int, live: bool, say: Voice) -> list[Node]:
    trace, original = lane.trace, lane.original.trace if lane.original else None
    nodes = [*lengths(trace, index, live, say), h("span.side", say("lane.final"))]
    if original is None:
        return [*nodes, h("div.output", trace.text or h("i", say("lane.empty")))]
    nodes.append(
        h(
            "div.output",
            marked(trace.tokens, original.tokens) or h("i", say("lane.empty")),
            chance(trace, say),
        )
    )
    buttons = []
    prefix = getattr(trace.decoder, "prefix", ())
    if live and (prefix or getattr(trace.decoder, "edits", ())):
        buttons.append(h("button.small", say("lane.undo"), act="undo", args=index))
    if live and prefix and trace.steps[-1].role != "teach" and original.output.tokens:
        unchanged = [place for place, slot in enumerate(trace.pick()[1]) if slot.mark == "unchanged"]
        given = {"reference": original.output.tokens, "prefix": prefix, "unchanged": unchanged}
        teacher = {"decoder": TeacherForced.name, "options": {}, "per_input": given}
        buttons.append(h("button.small", say("lane.beside_teacher"), act="set_beside", args=[index, teacher]))
    held = getattr(trace.decoder, "edits", ()) and h("small", say("lane.at_length", length=len(original.tokens)))
    is_own = isinstance(trace.decoder, OwnDecoder) or bool(parts_of(trace.replay.network))
    remarks = held, chance(original, say), is_own and agreement(trace, original, say)
    before = h("div.output.original", marked(original.tokens, trace.tokens), remarks, buttons)
    return [*nodes, h("span.side", say("code.built_in" if is_own else "lane.original")), before]


def agreement(own: Trace, built_in: Trace, say: Voice) -> Node:
    pairs = enumerate(zip_longest(own.output.tokens, built_in.output.tokens), start=1)
    first, name = next((number for number, (a, b) in pairs if a != b), None), decoder_name(built_in.decoder.name, say)
    said = say("code.parts_ways" if first else "code.same_output", number=first, name=name)
    return h("small", "· ", h("b.agreement", said))
