"""Sequences of different lengths in one tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


def pad(rows: Sequence[Tensor], multiple: int = 1) -> tuple[Tensor, Tensor]:
    """The rows filled up with zeros (PAD) to a common length, and a mask that is False on the filling."""
    lengths = torch.tensor([len(row) for row in rows])
    size = -(-int(lengths.max()) // multiple) * multiple
    padded = pad_sequence([*rows, rows[0].new_zeros(size, *rows[0].shape[1:])], batch_first=True)[:-1]
    return padded, torch.arange(size) < lengths[:, None]
