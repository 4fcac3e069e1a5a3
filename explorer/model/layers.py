"""One layer of the encoder or the decoder (sections 3.1 and 3.3 of the paper)."""

from typing import cast

import torch
from torch import Tensor, nn

from explorer.model.attention import MultiHeadAttention, SelfAttention, Sight
from explorer.model.cache import Cache, KeysValues
from explorer.model.config import ModelConfig
from explorer.model.parts import Dropout, LayerNorm, Linear, Module
from explorer.model.probe import Probe


class FeedForward(Module):
    """The same small network applied to each position alone."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.expand = Linear(config.width, config.feed_forward)
        self.activation = torch.relu if config.activation == "relu" else nn.functional.gelu
        self.contract = Linear(config.feed_forward, config.width)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        hidden = probe("hidden", self.activation(self.expand(x)))
        return self.contract(hidden)


class Sublayer(Module):
    """The paper's "Add & Norm" around attention or the feed-forward network."""

    def __init__(self, inner: nn.Module, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.inner = inner
        self.norm = make_norm(config)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, probe: Probe, *context: object) -> Tensor:
        x = probe("input", x)
        read = probe("normed", self.norm(x)) if self.config.norm == "before" else x
        change = probe("change", self.inner(read, probe, *context))
        change = self.dropout(change)
        x = probe("sum", x + change if self.config.residuals else change)
        return probe("normed", self.norm(x)) if self.config.norm == "after" else x


class EncoderLayer(Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = Sublayer(SelfAttention(config), config)
        self.feed_forward = Sublayer(FeedForward(config), config)

    def forward(self, x: Tensor, sight: Sight, probe: Probe) -> Tensor:
        x = self.self_attention(x, probe.at("self"), sight, None)
        x = self.feed_forward(x, probe.at("feed_forward"))
        return probe("output", x)


class DecoderLayer(Module):
    """An encoder layer with cross-attention in the middle: its own queries, the encoder's keys and values."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = Sublayer(SelfAttention(config), config)
        self.cross_attention = Sublayer(MultiHeadAttention(config), config)
        self.feed_forward = Sublayer(FeedForward(config), config)

    def prepare(self, encoded: Tensor, probe: Probe) -> KeysValues:
        """The source's keys and values, made once for all passes."""
        return cast(MultiHeadAttention, self.cross_attention.inner).keys_values(encoded, probe.at("cross"))

    def forward(
        self, x: Tensor, sight: Sight, source: KeysValues, source_sight: Sight, cache: Cache | None, probe: Probe
    ) -> Tensor:
        x = self.self_attention(x, probe.at("self"), sight, cache)
        x = self.cross_attention(x, probe.at("cross"), source_sight, source)
        x = self.feed_forward(x, probe.at("feed_forward"))
        return probe("output", x)


def make_norm(config: ModelConfig) -> nn.Module:
    """Layer norm subtracts a vector's mean and divides by its deviation; RMS norm only divides."""
    return LayerNorm(config.width) if config.norm_kind == "layer" else nn.RMSNorm(config.width, eps=1e-6)


def final_norm(config: ModelConfig) -> nn.Module:
    """With the norm before each sublayer, a stack's last sum has not been normalised yet."""
    return make_norm(config) if config.norm == "before" else nn.Identity()
