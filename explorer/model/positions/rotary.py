"""Rotary positions (RoPE; Su et al., 2021), as in most recent language models.

Nothing is added to the embeddings. Self-attention takes each query's and key's numbers two at a time, as points in a
plane, and rotates them by an angle that grows with the position. Rotating two vectors alike leaves their dot product
as it was, so the positions affect a score only through the offset between the two tokens.
"""

from functools import partial

import torch
from torch import Tensor

from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.model.positions.base import InAttention, Positions
from explorer.model.positions.sinusoidal import angles


def rotate(x: Tensor, by: Tensor) -> Tensor:
    """[batch, head, position, head width], by the angles [position, head width / 2]."""
    first, second = x[..., 0::2], x[..., 1::2]
    cos, sin = by.cos(), by.sin()
    pairs = torch.stack([first * cos - second * sin, first * sin + second * cos], dim=-1)
    return pairs.flatten(-2).to(x.dtype)


class Rotary(Positions):
    angles: Tensor

    def __init__(self, length: int, config: ModelConfig) -> None:
        super().__init__(length, config)
        head_width = config.head_size
        if head_width % 2:
            raise ExplorerError("error.rotary_width", width=config.width, heads=config.heads)
        self.register_buffer("angles", angles(length, head_width, config.position_base), persistent=False)

    def in_attention(self, start: int, length: int, causal: bool) -> InAttention:
        return InAttention(rotate=partial(rotate, by=self.angles[start : start + length]))


SCHEME = Rotary
