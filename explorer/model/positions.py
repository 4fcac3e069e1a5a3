"""Attention ignores order, so each position adds a vector of its own (section 3.5 of the paper)."""

import math

import torch
from torch import Tensor, nn

from explorer.model.config import ModelConfig
from explorer.model.parts import Module
from explorer.model.probe import Probe


def sinusoids(length: int, width: int, base: float) -> Tensor:
    """[position, width]: pairs of sine and cosine, like clock hands that turn ever more slowly."""
    speeds = base ** -(torch.arange(0, width, 2) / width)
    angles = torch.arange(length)[:, None] * speeds
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class Positions(Module):
    table: Tensor  # [position, width]

    def __init__(self, kind: str, length: int, config: ModelConfig) -> None:
        super().__init__()
        waves = sinusoids(length, config.width, config.position_base)
        if kind == "learned":
            self.table = nn.Parameter(torch.randn(length, config.width) * 0.5)
        elif kind == "concatenated":  # stored with the weights: a pretrained model's own rounding is kept
            self.register_buffer("table", torch.cat([waves[:, 0::2], waves[:, 1::2]], dim=1))
        else:
            self.register_buffer("table", waves if kind == "sinusoidal" else waves * 0, persistent=False)
        self.relative = RelativeBias(config.heads) if kind == "relative" else None

    def forward(self, x: Tensor, start: int, probe: Probe) -> Tensor:
        return x + probe("positions", self.table[start : start + x.size(1)])

    def bias(self, queries: int, keys: int, causal: bool) -> Tensor | None:
        return self.relative(queries, keys, causal) if self.relative else None


class RelativeBias(Module):
    """Instead of a vector for each position: a learned number for each head and distance, added to the scores."""

    BUCKETS, FARTHEST = 32, 128

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(self.BUCKETS, heads))

    def forward(self, queries: int, keys: int, causal: bool) -> Tensor:
        """[1, head, query, key]. Near distances have a bucket each; far ones share, on a log scale."""
        places = torch.arange(keys, device=self.table.device)
        ahead = places - places[keys - queries :, None]
        count = self.BUCKETS if causal else self.BUCKETS // 2  # for each direction that can be seen
        distance, near = ahead.abs(), count // 2
        far = near + ((distance.clamp(min=1) / near).log() / math.log(self.FARTHEST / near) * (count - near)).long()
        buckets = torch.where(distance < near, distance, far.clamp(max=count - 1))
        return self.table[buckets if causal else buckets + count * (ahead > 0)].permute(2, 0, 1)[None]
