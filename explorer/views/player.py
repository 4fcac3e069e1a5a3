"""Everything the player needs to step through one or two traces with no further request."""

from collections.abc import Collection, Sequence
from functools import cache, partial

import numpy as np

from explorer.decoding.greedy import Greedy
from explorer.decoding.one_pass import NatLength
from explorer.decoding.teacher_forced import TeacherForced
from explorer.inference.replay import Head, layers_of
from explorer.inference.trace import Trace
from explorer.messages import Voice, catalogue
from explorer.model.modes import Mode
from explorer.model.positions.sinusoidal import AddedPositions
from explorer.views.frames import Frames
from explorer.views.heads import describe_heads
from explorer.views.lanes import Lane, decoder_name, family, footer, header
from explorer.views.maps import Maps, name_of
from explorer.views.nodes import h, pack
from explorer.views.overview import decoder_inputs, encoder_view, family_of, predicted_length
from explorer.views.own_code import adds_up, parts_notes
from explorer.views.payloads import Family, HeadTable, Kind, LaneView, Sound, TraceView

FAMILIES: dict[Family, str] = {"ar": Greedy.name, "nat": NatLength.name, "training": TeacherForced.name}
KINDS: tuple[Kind, ...] = ("encoder", "decoder", "cross")


def player(
    lanes: Sequence[Lane],
    model: str,
    say: Voice,
    budget: int,
    decoders: Sequence[str] = (),
    wanted: Collection[Head] = (),
) -> TraceView:
    """Past `budget` bytes of attention, only the default heads and those `wanted` are sent.

    `decoders` are those that a server stands ready to run; an exported page has none.
    """
    first = lanes[0].maps
    whole = sum(lane.maps.size() for lane in lanes) - (len(lanes) - 1) * first.encoder.nbytes <= budget
    # A before and an after must be of the same head, so the user's edits have no say in which is shown.
    defaults = [{kind: (lane.original or lane.maps).most_telling(kind) for kind in KINDS} for lane in lanes]
    chosen = {*wanted, *(head for heads in defaults for head in heads.values())}
    chosen |= {
        heads["decoder"]._replace(layer=heads["cross"].layer) for heads in defaults
    }  # the Overview has one layer

    def weights(maps: Maps, kinds: tuple[str, ...]) -> dict[str, HeadTable]:
        return {name_of(head): maps.send(head) for head in maps.heads(kinds) if whole or head in chosen}

    def lane_view(index: int, lane: Lane) -> LaneView:
        frames = Frames(lane.maps, index, say)
        return {
            "name": f"{family(lane.trace, say)} · {decoder_name(lane.trace.decoder.name, say)}",
            "decoder": lane.trace.decoder.name,
            "family": family_of(lane.trace),
            "usual": lane.trace.decoder.name in FAMILIES.values(),
            "spread": lane.trace.steps[0].mode is Mode.CTC,
            "output": lane.trace.text,
            "reference": lane.trace.tokenizer.join(getattr(lane.trace.decoder, "reference", ())),
            "length": predicted_length(lane.trace),
            "inputs": decoder_inputs(lane.maps),
            "adds_positions": isinstance(lane.trace.replay.network.target_positions, AddedPositions),
            "frames": frames.build(),
            "slots": frames.slots,
            "widest": max((slot["label"] for slot in frames.slots), key=len),
            "header": header(lane.trace, index, list(decoders), say),
            "footer": footer(lane, index, bool(decoders), say),
            "default_heads": {kind: (head.layer, head.head) for kind, head in defaults[index].items()},
            "weights": weights(lane.maps, ("decoder", "cross")),
            "descriptions": descriptions(lane.maps, ("decoder", "cross"), say),
        }

    notes = dict.fromkeys(say(note) for lane in lanes for note in lane.trace.notes)
    return {
        "model": "",
        "about": about(model, first.trace),
        "source": "",
        "families": {name: decoder for name, decoder in FAMILIES.items() if decoder in decoders},
        "encoder": encoder_view(first),
        "steps": max(lane.trace.passes for lane in lanes),
        "lanes": [lane_view(index, lane) for index, lane in enumerate(lanes)],
        "below": [],
        "beside": [],
        "weights": weights(first, ("encoder",)),
        "descriptions": descriptions(first, ("encoder",), say),
        "whole": whole,
        "layers": {kind: layers_of(kind, first.config) for kind in KINDS},
        "heads": first.config.heads,
        "off": [name_of(head) for head in first.trace.replay.off],
        "keys": first.axis.describe(say),
        "queries": first.axis.describe(say, keys=False),
        "sound": sound(first, say),
        "notes": [*parts_notes(first.trace, bool(decoders), say), *(h("p.note", note) for note in notes)],
        "text": words(say)
        | ({} if all(adds_up(lane.trace) for lane in lanes) else {"reading_hint": say("code.legend")}),
    }


def about(model: str, trace: Trace) -> str:
    return " · ".join(filter(None, [model, trace.source.text]))


@cache
def words(say: Voice) -> dict[str, str]:
    """The player's own labels. It fills in `{name}` itself."""
    return {
        key.removeprefix("player."): text for key, text in catalogue(say.language).items() if key.startswith("player.")
    }


@cache
def glossary(say: Voice) -> dict[str, tuple[str, str]]:
    """For each term, a pattern for its forms, and what it means. A term without forms is for tokens or pictures."""
    known = catalogue(say.language)
    names = [key.removeprefix("term.") for key in known if key.startswith("term.") and not key.endswith(".forms")]
    return {name: (known.get(f"term.{name}.forms", ""), known[f"term.{name}"]) for name in names}


def descriptions(maps: Maps, kinds: tuple[str, ...], say: Voice) -> dict[str, str]:
    last = "padding" if maps.axis.padded else "" if maps.trace.source.clip else "end"
    found = []
    for kind in kinds:
        found += maps.measure(maps.heads((kind,)), partial(describe_heads, kind=kind, last_key=last))
    return {name_of(head): say(text) for head, text in zip(maps.heads(kinds), found, strict=True)}


def sound(maps: Maps, say: Voice) -> Sound | None:
    if not (clip := maps.trace.source.clip):
        return None
    samples = clip.samples * (30_000 / max(float(np.abs(clip.samples).max()), 1e-9))
    return {
        "rate": clip.config.rate,
        "samples": pack(samples, "<i2"),
        "spectrogram": maps.axis.spectrogram(),
        "legend": say("legend.padded" if maps.axis.padded else "legend.sound"),
    }
