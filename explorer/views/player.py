"""Everything the player needs to step through one or two traces with no further request."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from explorer.decoding.replay import PLACES, Head, layers_of
from explorer.messages import Voice, catalogue
from explorer.views.frames import Frames
from explorer.views.heads import describe_heads
from explorer.views.lanes import Lane, decoder_name, family, footer, header
from explorer.views.maps import Maps, name_of
from explorer.views.nodes import h, pack


def player(
    lanes: Sequence[Lane],
    say: Voice,
    budget: int,
    decoders: Sequence[str] = (),
    wanted: Collection[Head] = (),
) -> dict[str, Any]:
    """Past `budget` bytes of attention, only the opening heads and those `wanted` are sent.

    `decoders` are those that a server stands ready to run; an exported page has none.
    """
    first = lanes[0].maps
    whole = sum(lane.maps.size() for lane in lanes) - (len(lanes) - 1) * first.encoder.nbytes <= budget
    openings = [{kind: lane.maps.most_telling(kind) for kind in PLACES} for lane in lanes]
    chosen = {*wanted, *(head for opening in openings for head in opening.values())}

    def weights(maps: Maps, kinds: tuple[str, ...]) -> dict[str, Any]:
        return {name_of(head): maps.send(head) for head in maps.heads(kinds) if whole or head in chosen}

    notes = dict.fromkeys(say(note) for lane in lanes for note in lane.trace.notes)
    return {
        "steps": max(lane.trace.passes for lane in lanes),
        "lanes": [
            Frames(lane.maps, index, say).build()
            | {
                "name": f"{family(lane.trace, say)} · {decoder_name(lane.trace.decoder.name, say)}",
                "header": header(lane.trace, index, list(decoders), say),
                "footer": footer(lane, index, bool(decoders), say),
                "opening": {kind: head[1:] for kind, head in opening.items()},
                "weights": weights(lane.maps, ("decoder", "cross")),
                "descriptions": descriptions(lane.maps, ("decoder", "cross"), say),
            }
            for index, (lane, opening) in enumerate(zip(lanes, openings, strict=True))
        ],
        "weights": weights(first, ("encoder",)),
        "descriptions": descriptions(first, ("encoder",), say),
        "whole": whole,
        "layers": {kind: layers_of(kind, first.config) for kind in PLACES},
        "heads": first.config.heads,
        "off": [name_of(head) for head in first.trace.replay.off],
        "keys": first.axis.describe(say),
        "queries": first.axis.describe(say, keys=False),
        "sound": sound(first, say),
        "notes": [h("p.note", note) for note in notes],
        "text": words(say),
    }


def words(say: Voice) -> dict[str, str]:
    """The player's own labels. It fills in `{name}` itself."""
    return {
        key.removeprefix("player."): text for key, text in catalogue(say.language).items() if key.startswith("player.")
    }


def descriptions(maps: Maps, kinds: tuple[str, ...], say: Voice) -> dict[str, str]:
    last = "padding" if maps.axis.padded else "" if maps.trace.source.clip else "end"
    found = []
    for kind in kinds:
        found += maps.measure(maps.heads((kind,)), partial(describe_heads, kind=kind, last_key=last))
    return {name_of(head): say(text) for head, text in zip(maps.heads(kinds), found, strict=True)}


def sound(maps: Maps, say: Voice) -> dict[str, Any] | None:
    if not (clip := maps.trace.source.clip):
        return None
    samples = clip.samples * (30_000 / max(float(np.abs(clip.samples).max()), 1e-9))
    return {
        "rate": clip.config.rate,
        "samples": pack(samples, "<i2"),
        "spectrogram": maps.axis.spectrogram(),
        "legend": say("legend.padded" if maps.axis.padded else "legend.sound"),
    }
