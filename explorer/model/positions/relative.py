"""T5's positions (Raffel et al., 2020): a learned number for each head and distance is added to the scores."""

import math

import torch
from torch import Tensor, nn

from explorer.model.config import ModelConfig
from explorer.model.positions.base import InAttention, Positions

BUCKETS, FARTHEST = 32, 128


def bucket(distance: Tensor, count: int) -> Tensor:
    """Near distances have a bucket each. Far ones share the other half of the `count` buckets, on a log scale."""
    near = count // 2
    share = (distance.clamp(min=1) / near).log() / math.log(FARTHEST / near)
    far = near + (share * (count - near)).long()
    return torch.where(distance < near, distance, far.clamp(max=count - 1))


class Relative(Positions):
    def __init__(self, length: int, config: ModelConfig) -> None:
        super().__init__(length, config)
        self.biases = nn.Parameter(torch.randn(BUCKETS, config.heads))

    def in_attention(self, start: int, length: int, causal: bool) -> InAttention:
        keys = torch.arange(start + length, device=self.biases.device)
        ahead = keys - keys[start:, None]  # [query, key]: how far the key stands after the query
        if causal:
            buckets = bucket(ahead.abs(), BUCKETS)
        else:  # half of the buckets for each direction
            buckets = bucket(ahead.abs(), BUCKETS // 2) + BUCKETS // 2 * (ahead > 0)
        return InAttention(bias=self.biases[buckets].permute(2, 0, 1)[None])


SCHEME = Relative
