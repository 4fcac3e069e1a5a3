"""Masks say where attention may look: True allows it, and False hides the key (section 3.2.3 of the paper)."""

import torch
from torch import Tensor

PAD = 0  # the token that fills up the shorter sequences of a batch


def padding_mask(is_real: Tensor | None) -> Tensor | None:
    """[batch, key] -> [batch, 1, 1, key]: no head and no query sees padding. None means that there is none."""
    return None if is_real is None else is_real[:, None, None, :]


def look_ahead_mask(start: int, length: int, device: torch.device) -> Tensor | None:
    """[query, key]: a token sees itself and all before it, so the decoder cannot read the token that it must predict.

    1 0 0      With a cache, the first `start` tokens have been read already,
    1 1 0      so only the last `length` rows of this triangle are needed.
    1 1 1
    """
    if start > 0 and length == 1:
        return None  # the last row alone hides nothing
    return torch.ones(length, start + length, dtype=torch.bool, device=device).tril(diagonal=start)
