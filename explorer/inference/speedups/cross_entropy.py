"""The output projection and its cross-entropy in one go, for large vocabularies on a CPU.

All the logits of a batch take far more room than the processor's cache. A few rows at a time fit, and their
gradient (probabilities minus the answers) is at hand while they are there. The result is `cross_entropy`'s.
"""

from typing import Any

import torch
from torch import Tensor

CELLS = 1 << 20  # logits at a time


class ProjectedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, table: Tensor, answers: Tensor, smoothing: float) -> Tensor:
        """Summed over states [slot, width], with the embedding table [vocabulary, width] as the projection."""
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else states.dtype
        rows, narrow = max(CELLS // len(table), 1), table.to(dtype)
        # What the answers contribute needs no logits: it is linear in the table.
        wanted = (1 - smoothing) * table[answers] + smoothing * table.mean(dim=0)
        loss, to_states = -(states * wanted).sum(), -wanted
        to_table = torch.zeros_like(table).index_add_(0, answers, states, alpha=smoothing - 1)
        to_table -= smoothing / len(table) * states.sum(dim=0)
        for part, gradient in zip(states.to(dtype).split(rows), to_states.split(rows), strict=True):
            logits = (part @ narrow.T).float()
            probabilities = logits.softmax(dim=-1)
            loss += (logits.amax(dim=-1) - probabilities.amax(dim=-1).log()).sum()  # the log of the softmax's sum
            probabilities = probabilities.to(dtype)
            gradient += probabilities @ narrow
            to_table += probabilities.T @ part
        context.save_for_backward(to_states, to_table)
        return loss

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, Tensor, None, None]:
        to_states, to_table = context.saved_tensors
        return to_states * scale, to_table * scale, None, None
