"""Each position's vector is learned, like a token's (table 3, row E of the paper; also BERT and GPT-2)."""

import torch
from torch import nn

from explorer.model.config import ModelConfig
from explorer.model.positions.sinusoidal import AddedPositions


class Learned(AddedPositions):
    def __init__(self, length: int, config: ModelConfig) -> None:
        super().__init__(length, config)
        self.table = nn.Parameter(torch.randn(length, config.width) * 0.5)


SCHEME = Learned
