"""Scaled dot-product attention and its two uses (section 3.2 of "Attention Is All You Need")."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from explorer.model.cache import Cache, KeysValues
from explorer.model.config import ModelConfig
from explorer.model.parts import Linear, Module
from explorer.model.probe import Probe


class Sight(NamedTuple):
    """Where each query may look. Both broadcast to [batch, head, query, key]."""

    visible: Tensor | None  # False hides a key; None hides nothing
    bias: Tensor | None = None  # added to the scores, by relative positions


def attend(query: Tensor, key: Tensor, value: Tensor, sight: Sight, scale: float, probe: Probe) -> Tensor:
    """Mix `value` by how well each query matches each key."""
    visible, bias = sight
    if not probe.wants("products", "scores", "weights"):
        mask = visible if bias is None else hide(bias.to(query.dtype), visible, -math.inf)
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)  # the lines below, fused
    products = probe("products", query.float() @ key.float().mT)  # [batch, head, query, key]
    scores = probe("scores", products * scale if bias is None else products * scale + probe("bias", bias))
    weights = hide(scores, visible, -math.inf).softmax(dim=-1)
    weights = probe("weights", hide(weights, visible, 0))  # they are 0 already, unless a row sees nothing at all
    return weights.to(value.dtype) @ value


def hide(x: Tensor, visible: Tensor | None, instead: float) -> Tensor:
    return x if visible is None else x.where(visible, instead)


def look_ahead_mask(queries: int, keys: int, device: torch.device) -> Tensor:
    """[query, key]: a token sees itself and all before it. With a cache, the queries are the last keys."""
    return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)


def padding_mask(present: Tensor | None) -> Tensor | None:
    """[batch, 1, 1, key]: no head and no query sees padding."""
    return None if present is None else present[:, None, None, :]


class MultiHeadAttention(Module):
    """Several small attentions side by side, each free to look somewhere else."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.scale = config.score_scale
        self.query = Linear(config.width, config.width)
        self.key = Linear(config.width, config.width)
        self.value = Linear(config.width, config.width)
        self.output = Linear(config.width, config.width)

    def split(self, x: Tensor) -> Tensor:
        """[batch, position, width] -> [batch, head, position, head width]"""
        batch, positions, _ = x.shape
        return x.view(batch, positions, self.heads, -1).transpose(1, 2)

    def keys_values(self, x: Tensor, probe: Probe) -> KeysValues:
        key = probe("key", self.split(self.key(x)))
        value = probe("value", self.split(self.value(x)))
        return KeysValues(key, value)

    def forward(self, x: Tensor, probe: Probe, sight: Sight, context: KeysValues) -> Tensor:
        query = probe("query", self.split(self.query(x)))
        heads = probe("heads", attend(query, context.key, context.value, sight, self.scale, probe))
        joined = probe("joined", heads.transpose(1, 2).flatten(2))  # [batch, position, width]
        return self.output(joined)


class SelfAttention(MultiHeadAttention):
    """Queries, keys and values all come from the same tokens."""

    def forward(self, x: Tensor, probe: Probe, sight: Sight, cache: Cache | None) -> Tensor:  # type: ignore[override]
        context = self.keys_values(x, probe)
        if cache is not None:
            context = cache.extend(self, context)
        return super().forward(x, probe, sight, context)
