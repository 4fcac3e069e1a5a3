"""The three places where a position scheme can act: on the embeddings, on queries and keys, or on the scores."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from explorer.model.config import ModelConfig
from explorer.model.probe import Probe


class InAttention(NamedTuple):
    """What self-attention is told about the order of the tokens. In the paper's model it is told nothing."""

    rotate: Callable[[Tensor], Tensor] | None = None  # applied to queries and to keys
    bias: Tensor | None = None  # [1, head, query, key], added to the scores


class Positions(nn.Module):
    """A scheme overrides `add` or `in_attention`. The first `start` tokens are in the cache, so `x` begins later."""

    def __init__(self, length: int, config: ModelConfig) -> None:
        super().__init__()

    def add(self, x: Tensor, start: int, probe: Probe) -> Tensor:
        return x

    def in_attention(self, start: int, length: int, causal: bool) -> InAttention:
        return InAttention()
