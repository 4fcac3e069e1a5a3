"""A heatmap that does not follow the player: of a run in progress, or of a snapshot."""

import numpy as np

from explorer.inference.replay import Head
from explorer.messages import Voice
from explorer.views.maps import MEAN, Maps
from explorer.views.nodes import pack
from explorer.views.payloads import Axis, Heatmap


def still(maps: Maps, head: Head, say: Voice) -> Heatmap:
    """Of the final output."""
    trace, weights = maps.trace, maps.sheet(head)
    mode, slots = trace.pick()
    read = trace.read_labels(mode, [slot.read for slot in slots])
    written = trace.written_labels(mode, [slot.written for slot in slots])
    rows: Axis = {"labels": [f"{first} → {second}" for first, second in zip(read, written, strict=True)]}
    if head.kind == "decoder" and maps.is_masked(mode):
        weights[np.triu_indices(len(weights), 1)] = np.nan
    return {
        "rows": maps.axis.describe(say, keys=False) if head.kind == "encoder" else rows,
        "columns": {"labels": read} if head.kind == "decoder" else maps.axis.describe(say),
        "data": pack(weights, "<f4"),
        "top": maps.top(head),
        "axes": (say(f"player.{head.kind}_rows"), say(f"player.{head.kind}_columns")),
        "masked_text": say("player.masked"),
        "spectrogram": maps.axis.spectrogram() if head.kind == "cross" else None,
    }


def head_name(head: Head, say: Voice, causal: bool = True) -> str:
    kind = "decoder_open" if head.kind == "decoder" and not causal else head.kind
    number = say("player.mean") if head.head == MEAN else say("player.head", number=head.head + 1)
    return f"{say(f'player.{kind}')}, {say('player.layer', number=head.layer + 1)}, {number}"
