"""The output projection and its loss in one go, for large vocabularies on a CPU.

All the logits of a batch take far more room than the processor's cache. Both losses need only two things of them:
the logits of the right answers, which are few, and each row's log Σ exp, which can be had a few rows at a time.
"""

from typing import Any

import torch
from torch import Tensor

from explorer.model.ctc import EMPTY

CELLS = 1 << 21  # logits at a time
NEVER = -1e4  # a logit whose probability is 0


class Normaliser(torch.autograd.Function):
    """The sum over states [slot, width] of log Σ exp(logits), with `table` [vocabulary, width] as the projection.

    Its gradient is the probabilities, which are used while they are at hand.
    """

    @staticmethod
    def forward(context: Any, states: Tensor, table: Tensor) -> Tensor:
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else states.dtype
        rows, narrow = max(CELLS // len(table), 1), table.to(dtype)
        total, to_states, to_table = table.new_zeros(()), torch.empty_like(states), torch.zeros_like(table)
        for part, gradient in zip(states.to(dtype).split(rows), to_states.split(rows), strict=True):
            logits = part @ narrow.T
            probabilities = logits.softmax(dim=-1)
            total += (logits.amax(dim=-1).float() - probabilities.amax(dim=-1).float().log()).sum()
            gradient.copy_(probabilities @ narrow)
            to_table += probabilities.T @ part
        context.save_for_backward(to_states, to_table)
        return total

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, Tensor]:
        to_states, to_table = context.saved_tensors
        return to_states * scale, to_table * scale


def projected_cross_entropy(states: Tensor, table: Tensor, answers: Tensor, smoothing: float) -> Tensor:
    """`cross_entropy(states @ table.T, answers)`, summed."""
    wanted = (1 - smoothing) * table.index_select(0, answers) + smoothing * table.mean(dim=0)
    return Normaliser.apply(states, table) - (states * wanted).sum()


def projected_ctc_loss(states: Tensor, table: Tensor, slots: Tensor, targets: Tensor, lengths: Tensor) -> Tensor:
    """`ctc_loss(states @ table.T, ...)`. Each row gets a vocabulary of its own: EMPTY, and the tokens of its target."""
    tokens = torch.nn.functional.pad(targets[:, : int(lengths.max())], (1, 0), value=EMPTY)  # [batch, own token]
    own = (tokens[:, :, None] == tokens[:, None]).int().argmax(dim=-1)  # a token that comes again keeps its first place
    with torch.autocast("cpu", enabled=False):
        logits = states.float() @ torch.nn.functional.embedding(tokens, table).mT
    logits = logits.masked_fill((own != torch.arange(own.size(1)))[:, None], NEVER)
    among_own = torch.ctc_loss(logits.log_softmax(dim=-1).transpose(0, 1), own[:, 1:], slots, lengths, 0, 0, True)
    repeats = ((tokens[:, 2:] == tokens[:, 1:-1]) & (tokens[:, 2:] != EMPTY)).sum(dim=1)
    scored = (torch.arange(states.size(1)) < slots[:, None]) & (lengths + repeats <= slots)[:, None]
    return among_own.sum() + Normaliser.apply(states[scored], table) - logits.logsumexp(dim=-1)[scored].sum()
