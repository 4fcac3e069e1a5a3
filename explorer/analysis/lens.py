"""The logit lens: what the decoder would write if it stopped after each layer."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.inference.replay import Replay
from explorer.inference.trace import Trace
from explorer.model.modes import Mode


@dataclass(frozen=True, eq=False, repr=False)
class Lens:
    probabilities: NDArray[np.float32]  # [layer, slot, vocabulary]
    tokens: list[list[str]]  # [layer][slot]: the likeliest
    written: NDArray[np.float32]  # [layer, slot]: the probability of the token that was written in the end

    def __repr__(self) -> str:
        return f"Lens(tokens={self.tokens})"


@torch.inference_mode()
def layer_guesses(replay: Replay, read: tuple[int, ...], mode: Mode) -> Tensor:
    """Probabilities [layer, slot, vocabulary]: each layer's output, put through the last norm and the projection."""
    network = replay.network
    names = [f"decoder.{layer}.output" for layer in range(len(network.decoder))]
    states = torch.cat(list(replay.decoder(read, mode, *names).values()))
    return network.embedding.logits(network.decoder_norm(states)).softmax(dim=-1).cpu()


def logit_lens(trace: Trace, step: int | None, hypothesis: int | None) -> Lens:
    mode, slots = trace.pick(step, hypothesis)
    found = layer_guesses(trace.replay, tuple(slot.read for slot in slots), mode).numpy()
    tokens = [trace.written_labels(mode, layer.tolist()) for layer in found.argmax(axis=-1)]
    return Lens(found, tokens, found[:, range(len(slots)), [slot.written for slot in slots]])
