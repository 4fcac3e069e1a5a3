"""A non-autoregressive decoder writes all its tokens at once, so it must first be told how many."""

import torch
from torch import Tensor, nn

from explorer.model.cache import Memory
from explorer.model.config import ModelConfig
from explorer.model.positions.sinusoidal import sinusoids


class LengthPredictor(nn.Module):
    """Guesses the output's length from the average source vector and the source's own length."""

    counts: Tensor  # a fixed vector for each length that a source can have

    def __init__(self, longest_source: int, config: ModelConfig) -> None:
        super().__init__()
        self.register_buffer("counts", sinusoids(longest_source + 1, config.width, base=100), persistent=False)
        self.hidden = nn.Linear(config.width, config.width)
        self.lengths = nn.Linear(config.width, config.max_length + 1)

    def forward(self, memory: Memory) -> Tensor:
        """Logits [batch, length]."""
        states = memory.states
        is_real = states.new_ones(states.shape[:2], dtype=torch.bool) if memory.is_real is None else memory.is_real
        count = is_real.sum(dim=1)
        average = (states * is_real[..., None]).sum(dim=1) / count[:, None]
        return self.lengths(self.hidden(average + self.counts[count]).relu())
