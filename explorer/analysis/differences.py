"""The first place where the user's parts compute something other than the built-in ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from torch import Tensor

from explorer.inference.replay import Replay
from explorer.inference.trace import Trace
from explorer.own_code.parts import built_in, parts_of

TOLERANCE = 2e-4  # of a tensor's largest number. Another order of adding stays well within it.
LONGEST = 256  # for a longer source, the encoder's weights would take too much room; its outputs still tell
VECTORS, HEADS = ("position", "number"), ("head", "position", "number")
# For each tensor's name: the part that computes it, and its last axes.
WATCHED = {
    "positions": ("sinusoidal_positions", VECTORS),
    "mask": ("look_ahead_mask", ("query", "key")),
    "normed": ("layer_norm", VECTORS),
    "coder.output": ("layer_norm", VECTORS),
    **dict.fromkeys((".query", ".key", ".value"), ("split_heads", HEADS)),
    "weights": ("attention", ("head", "query", "key")),
    "heads": ("attention", HEADS),
    "joined": ("join_heads", VECTORS),
    "feed_forward.change": ("feed_forward", VECTORS),
}


class Difference(NamedTuple):
    part: str
    tensor: str  # the probe's name for it
    place: dict[str, int]  # along each axis, counted from 0
    own: float
    built_in: float


def built_in_replay(replay: Replay) -> Replay:
    return Replay(built_in(replay.network), replay.source, replay.off, replay.aligned, replay.patch)


def tensors_side_by_side(trace: Trace, names: list[str]) -> Iterator[tuple[str, Tensor, Tensor]]:
    """In the order in which they are computed, for the pass that gave the output."""
    replays, (mode, slots) = (trace.replay, built_in_replay(trace.replay)), trace.pick()
    for_encoder = [name for name in names if name != "weights" or len(trace.source) <= LONGEST]
    own, ours = (replay.encoder(*for_encoder) for replay in replays)
    yield from ((name, own[name], ours[name]) for name in own)
    own, ours = (replay.decoder(tuple(slot.read for slot in slots), mode, *names) for replay in replays)
    yield from ((name, own[name], ours[name]) for name in own)


def first_difference(trace: Trace) -> Difference | None:
    parts = parts_of(trace.replay.network)
    names = [name for name, (part, _) in WATCHED.items() if part in parts]
    for name, *tensors in tensors_side_by_side(trace, names):
        own, ours = (tensor.float().cpu().numpy() for tensor in tensors)
        if (differs := np.abs(own - ours) > TOLERANCE * np.abs(ours).max()).any():
            part, axes = next(WATCHED[ending] for ending in names if name.endswith(ending))
            first = np.unravel_index(differs.argmax(), differs.shape)
            # In a row of weights, one that should be 0 is the cause, and the others' shrinking only its effect.
            if name.endswith("weights") and (leaks := differs & (ours == 0)).any():
                first = np.unravel_index(leaks.argmax(), leaks.shape)
            place = dict(zip(axes, map(int, first[-len(axes) :]), strict=True))
            return Difference(part, name, place, float(own[first]), float(ours[first]))
    return None
