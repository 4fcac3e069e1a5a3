"""What the Overview draws beside attention: the first few numbers of the vectors that enter and leave the stacks."""

import numpy as np
import torch
from torch import Tensor

from explorer.inference.trace import Trace
from explorer.model.modes import Mode
from explorer.model.positions.sinusoidal import AddedPositions
from explorer.model.probe import Probe
from explorer.views.maps import Maps
from explorer.views.nodes import pack, percent
from explorer.views.payloads import EncoderView, Family, LengthView, Vectors

NUMBERS = 8


def first_numbers(vectors: Tensor) -> Vectors:
    """[position, width]"""
    shown = vectors[:, :NUMBERS].float().cpu().numpy()
    return {"data": pack(shown, "<f4"), "width": shown.shape[1], "top": max(float(np.abs(shown).max()), 1e-6)}


@torch.inference_mode()
def encoder_view(maps: Maps) -> EncoderView:
    """A column of sound stands for several positions, and shows the first of them."""
    replay, network = maps.trace.replay, maps.trace.replay.network
    states, probe = replay.memory.states[0], Probe(patches=replay.patches).at("encoder")
    tokens = None if replay.source.clip else replay.source.values[None].to(states.device)
    return {
        "inputs": None if tokens is None else first_numbers(network.embed_source(tokens, None, probe)[0]),
        "outputs": first_numbers(states[maps.axis.starts]),
        "adds_positions": isinstance(network.source_positions, AddedPositions),
    }


@torch.inference_mode()
def decoder_inputs(maps: Maps) -> Vectors:
    """A vector for each row of the lane's attention."""
    replay, network = maps.trace.replay, maps.trace.replay.network
    probe, found = Probe(patches=replay.patches).at("decoder"), dict[int, Tensor]()
    for mode, read in maps.reads:
        tokens = torch.tensor([read], device=replay.memory.states.device)
        found |= zip(maps.rows(mode, read), network.embed_target(tokens, 0, mode, probe)[0], strict=True)
    return first_numbers(torch.stack([found[row] for row in range(len(found))]))


def family_of(trace: Trace) -> Family:
    if trace.steps[0].role == "teach":
        return "training"
    return "ar" if all(step.mode is Mode.AR for step in trace.steps) else "nat"


def predicted_length(trace: Trace) -> LengthView | None:
    likeliest = trace.likeliest_length
    return {"count": likeliest, "chance": percent(trace.lengths[likeliest])} if trace.lengths else None
