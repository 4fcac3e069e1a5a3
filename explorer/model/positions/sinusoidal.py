"""The paper's positions (section 3.5): a fixed vector of waves is added to each token's embedding."""

import torch
from torch import Tensor

from explorer.model.config import ModelConfig
from explorer.model.positions.base import Positions
from explorer.model.probe import Probe


def angles(length: int, width: int, base: float) -> Tensor:
    """[position, width / 2]: clock hands that turn with the position, each more slowly than the one before."""
    speeds = base ** -(torch.arange(0, width, 2) / width)
    return torch.arange(length)[:, None] * speeds


def sinusoids(length: int, width: int, base: float) -> Tensor:
    """[position, width]: PE(p, 2i) = sin(p / base^(2i / width)), and PE(p, 2i + 1) is the cosine of the same."""
    turned = angles(length, width, base)
    table = torch.zeros(length, width)
    table[:, 0::2] = turned.sin()
    table[:, 1::2] = turned.cos()
    return table


class AddedPositions(Positions):
    """Each position has a vector of its own, which is added to the embedding of the token that stands there."""

    table: Tensor  # [position, width]

    def add(self, x: Tensor, start: int, probe: Probe) -> Tensor:
        vectors = self.table[start : start + x.size(1)]
        return x + probe("positions", vectors)


class Sinusoidal(AddedPositions):
    def __init__(self, length: int, config: ModelConfig) -> None:
        super().__init__(length, config)
        self.register_buffer("table", sinusoids(length, config.width, config.position_base), persistent=False)


SCHEME = Sinusoidal
