"""Not in the paper: the two things that `decoding/ctc.py` needs of the model."""

import torch
from torch import Tensor

from explorer.model.cache import Memory
from explorer.model.masks import PAD

EMPTY = PAD  # what a slot writes when it has nothing to say. No other decoder ever writes this token.


def stretch(memory: Memory, target: Tensor) -> Tensor:
    """[batch, slot, width]: the slots share the source out evenly, and each gets the mean of its own part."""
    states, slots = memory.states, (target != PAD).sum(dim=1)[:, None, None]
    size = states.size(1) if memory.is_real is None else memory.is_real.sum(dim=1)[:, None, None]
    each = size / slots  # source positions for one slot
    starts = torch.arange(target.size(1), device=states.device)[:, None] * each  # [batch, slot, 1]
    positions = torch.arange(states.size(1), device=states.device)
    overlap = torch.minimum(starts + each, positions + 1) - torch.maximum(starts, positions)
    return (overlap.clamp(min=0) / each).to(states.dtype) @ states


def ctc_loss(logits: Tensor, slots: Tensor, targets: Tensor, lengths: Tensor) -> Tensor:
    """−log of the summed probability of all the rows that collapse to the target, summed over the batch."""
    log_probabilities = logits.float().log_softmax(dim=-1).transpose(0, 1)  # [slot, batch, vocabulary]
    where = "cpu" if logits.is_mps else logits.device  # torch has no CTC loss for Apple's GPUs
    given = (tensor.to(where) for tensor in (log_probabilities, targets, slots, lengths))
    # A target that cannot fit into its slots would have an infinite loss, and is left out.
    return torch.nn.CTCLoss(EMPTY, reduction="sum", zero_infinity=True)(*given).to(logits.device)
