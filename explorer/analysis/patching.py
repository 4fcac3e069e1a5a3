"""Patching from a second input: where does swapping one activation swap the answer?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.analysis.answers import Answer
from explorer.data.processor import Source
from explorer.data.tokenizers import Tokenizer
from explorer.inference.replay import Replay, encode
from explorer.inference.runner import strike_out
from explorer.inference.tensors import made_by_encoder
from explorer.inference.trace import Trace
from explorer.messages import ExplorerError
from explorer.model.probe import Patch, Probe


@dataclass(frozen=True, eq=False)
class Patching:
    """Each number is the probability of `other`, with the one vector at that place taken from the second input."""

    slot: int
    token: str  # what was written in the slot
    other: str  # what the second input would have had there
    before: float  # the probability of `other` with nothing swapped
    after: float  # and with the whole input swapped
    encoder: NDArray[np.float32]  # [1 + layer, source position]: the first layer's input, then each layer's output
    decoder: NDArray[np.float32]  # [layer, slot]: each layer's output


def second_replay(trace: Trace, source: Source) -> Replay:
    """The positions must stand for one another, so the inputs must be equally long."""
    first = trace.replay
    if len(source) != len(first.source):
        counts = {"first": len(first.source), "second": len(source)}
        raise ExplorerError("error.patch_length", **{name: n - bool(source.tokens) for name, n in counts.items()})
    return Replay(first.network, source, first.off, first.aligned, first.patch)


@torch.inference_mode()
def likeliest(answer: Answer, replay: Replay, tokenizer: Tokenizer) -> list[int]:
    """What this replay's input would have in each slot, if the decoder read what it read for the answer."""
    logits = replay.network.embedding.logits(answer.states(replay.memory, answer.probe)).cpu().numpy()
    for at, each in enumerate(answer.written):
        strike_out(logits[:, at : at + 1], tokenizer, answer.mode, each.slot)
    return list(logits[0].argmax(axis=-1).tolist())


def differing_slots(trace: Trace, answer: Answer, second: Replay) -> list[int]:
    """A token that was sampled or forced may differ from the likeliest with either input, which is not their doing."""
    choices = (likeliest(answer, replay, trace.tokenizer) for replay in (answer.replay, second))
    return [
        each.slot for each, ours, new in zip(answer.written, *choices, strict=True) if new not in (each.token, ours)
    ]


def swap(theirs: Tensor, positions: Tensor, before: Patch | None, x: Tensor) -> Tensor:
    """Each row of the batch gets another one of the positions."""
    x = (before(x) if before else x).clone()
    x[range(len(positions)), positions] = theirs[0, positions]
    return x


def runs(answer: Answer) -> int:
    """Of the model, that `patching` makes for one token."""
    config = answer.replay.network.config
    return (1 + config.encoder_layers) * len(answer.replay.source) + config.decoder_layers * len(answer.reads[0])


@torch.inference_mode()
def patching(
    trace: Trace, answer: Answer, second: Replay, on_progress: Callable[[int, int], object] = lambda done, total: None
) -> Patching:
    """For an answer of one token."""
    first, network, (own,), (read,) = answer.replay, second.network, answer.written, answer.reads
    (token,) = likeliest(answer, second, trace.tokenizer)
    other, done = replace(answer, written=(own._replace(token=token),)), 0

    def row(name: str, theirs: Tensor) -> NDArray[np.float32]:
        nonlocal done
        found = []
        for positions in torch.arange(theirs.size(1), device=theirs.device).split(other.at_once):
            on_progress(done, runs(answer))
            probe = Probe(patches=first.patches | {name: partial(swap, theirs, positions, first.patches.get(name))})
            if made_by_encoder(name):
                memory = encode(network, [first.source] * len(positions), probe)
            else:
                memory = first.memory.select(torch.zeros_like(positions))
            found.append(other.measure(memory, probe)[:, 0].exp())
            done += len(positions)
        return torch.cat(found).cpu().numpy()

    early = second.encoder("encoder.0.self.input", *(f"encoder.{n}.output" for n in range(len(network.encoder))))
    late = second.decoder(read, answer.mode, *(f"decoder.{n}.output" for n in range(len(network.decoder))))
    encoder, decoder = (np.stack([row(*entry) for entry in seen.items()]) for seen in (early, late))
    before, after = (float(other.measure(replay.memory).exp()) for replay in (first, second))
    labels = (trace.written_labels(answer.mode, [each])[0] for each in (own.token, token))
    return Patching(own.slot, next(labels), next(labels), before, after, encoder, decoder)
