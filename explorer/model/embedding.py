"""From tokens to vectors, and from vectors back to tokens (section 3.4 of the paper)."""

import math

import torch
from torch import Tensor, nn

from explorer.model.config import ModelConfig
from explorer.model.probe import Probe


class Embedding(nn.Module):
    """One table, with a row for each token, serves the source, the target and the output."""

    def __init__(self, vocabulary: int, config: ModelConfig) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(vocabulary, config.width) / math.sqrt(config.width))
        self.scale = math.sqrt(config.width) if config.scale_embeddings else 1.0
        self.output_scale = 1 / math.sqrt(config.width) if config.scale_output else 1.0

    def forward(self, tokens: Tensor, probe: Probe) -> Tensor:
        """[batch, position] -> [batch, position, width]"""
        rows = nn.functional.embedding(tokens, self.table)
        rows = probe("lookup", rows)
        x = rows * self.scale
        return probe("embedding", x)

    def logits(self, x: Tensor) -> Tensor:
        """How well each vector matches each token's row: [..., width] -> [..., vocabulary]."""
        return self.project(x * self.output_scale)

    def project(self, x: Tensor) -> Tensor:
        return x @ self.table.T
