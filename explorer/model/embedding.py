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
        # Not in the paper: Flan-T5 has a second table for the output, and Marian adds a bias to each logit.
        self.output_table = None if config.tie_output else nn.Parameter(self.table.detach().clone())
        self.output_bias = nn.Parameter(torch.zeros(vocabulary)) if config.output_bias else None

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
        logits = x @ self.projection.T
        return logits if self.output_bias is None else logits + self.output_bias

    @property
    def projection(self) -> Tensor:
        return self.table if self.output_table is None else self.output_table
