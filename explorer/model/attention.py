"""Scaled dot-product attention, and its two uses (section 3.2 of the paper)."""

import math

from torch import Tensor, nn

from explorer.model.cache import Cache, KeysValues
from explorer.model.config import ModelConfig
from explorer.model.positions.base import InAttention
from explorer.model.probe import NO_PROBE, Probe


def attention(
    query: Tensor,  # [batch, head, query, head width]
    key: Tensor,  # [batch, head, key, head width]
    value: Tensor,  # [batch, head, key, head width]
    mask: Tensor | None = None,  # True where a query may look at a key
    bias: Tensor | None = None,  # not in the paper; see positions/relative.py
    scaled: bool = True,
    probe: Probe = NO_PROBE,
) -> tuple[Tensor, Tensor]:
    """Equation 1, softmax(Q Kᵀ / √d) V: mix the values by how well each query matches each key."""
    scores = query.float() @ key.float().transpose(-2, -1)  # [batch, head, query, key]; 16 bits could overflow
    scores = probe("products", scores)
    if scaled:  # long vectors have large products, which would leave the softmax with one winner and no gradient
        scores = scores / math.sqrt(query.size(-1))
    if bias is not None:
        scores = scores + probe("bias", bias)
    scores = probe("scores", scores)
    weights = masked_softmax(scores, mask)
    weights = probe("weights", weights)
    return weights.to(value.dtype) @ value, weights


def masked_softmax(scores: Tensor, mask: Tensor | None) -> Tensor:
    """Each query's weights add up to 1, over the keys that it may look at."""
    if mask is None:
        return scores.softmax(dim=-1)
    weights = scores.masked_fill(~mask, -math.inf).softmax(dim=-1)  # exp(-inf) is 0, so a hidden key gets no weight
    return weights.masked_fill(~mask, 0)  # a query that may look nowhere would have NaN


class MultiHeadAttention(nn.Module):
    """Several small attentions side by side, each free to look somewhere else (section 3.2.2)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.scaled = config.scale_scores
        all_heads = config.heads * config.head_size  # in the paper, the same as the model's width
        self.query = nn.Linear(config.width, all_heads)  # W^Q, for all the heads at once
        self.key = nn.Linear(config.width, all_heads)  # W^K
        self.value = nn.Linear(config.width, all_heads)  # W^V
        self.output = nn.Linear(all_heads, config.width)  # W^O

    def split_heads(self, x: Tensor) -> Tensor:
        """[batch, position, width] -> [batch, head, position, head width]"""
        batch, length, width = x.shape
        return x.view(batch, length, self.heads, width // self.heads).transpose(1, 2)

    def join_heads(self, x: Tensor) -> Tensor:
        """[batch, head, position, head width] -> [batch, position, width]"""
        return x.transpose(1, 2).flatten(2)

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None, probe: Probe
    ) -> Tensor:
        """Every head's own mix of its values. It is a method so that a quicker kernel can take its place."""
        heads, _ = attention(query, key, value, mask, bias, self.scaled, probe)
        return heads

    def combine(self, heads: Tensor, probe: Probe) -> Tensor:
        """Concat(head 1, ..., head h) W^O"""
        heads = probe("heads", heads)
        joined = self.join_heads(heads)
        joined = probe("joined", joined)
        return self.output(joined)


class SelfAttention(MultiHeadAttention):
    """Queries, keys and values all come from the same tokens."""

    def forward(
        self, x: Tensor, probe: Probe, mask: Tensor | None, rotary_or_relative: InAttention, cache: Cache | None = None
    ) -> Tensor:
        query = self.split_heads(self.query(x))
        key = self.split_heads(self.key(x))
        value = self.split_heads(self.value(x))
        query, key, value = probe("query", query), probe("key", key), probe("value", value)
        if rotary_or_relative.rotate is not None:  # not in the paper; see positions/rotary.py
            query, key = rotary_or_relative.rotate(query), rotary_or_relative.rotate(key)
            query, key = probe("rotated_query", query), probe("rotated_key", key)
        if cache is not None:  # x holds only the new tokens, which look at the earlier ones too
            key, value = cache.extend(self, key, value)
        heads = self.attend(query, key, value, mask, rotary_or_relative.bias, probe)
        return self.combine(heads, probe)


class CrossAttention(MultiHeadAttention):
    """The decoder asks and the encoder answers: queries come from the target, keys and values from the source."""

    def keys_values(self, encoded: Tensor, probe: Probe) -> KeysValues:
        """Apart from `forward`, since the encoded source does not change while the decoder writes."""
        key = self.split_heads(self.key(encoded))
        value = self.split_heads(self.value(encoded))
        return KeysValues(probe("key", key), probe("value", value))

    def forward(self, x: Tensor, probe: Probe, source: KeysValues, mask: Tensor | None) -> Tensor:
        query = self.split_heads(self.query(x))
        query = probe("query", query)
        heads = self.attend(query, source.key, source.value, mask, None, probe)
        return self.combine(heads, probe)
