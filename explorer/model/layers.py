"""One layer of the encoder, and one of the decoder (sections 3.1 and 3.3 of the paper)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from explorer.model.attention import CrossAttention, SelfAttention
from explorer.model.cache import Cache, KeysValues
from explorer.model.config import ModelConfig
from explorer.model.positions.base import InAttention
from explorer.model.probe import Probe


class EncoderLayer(nn.Module):
    """Self-attention, then a feed-forward network, each with Add & Norm around it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.around_self_attention = AddAndNorm(config)
        self.feed_forward = FeedForward(config)
        self.around_feed_forward = AddAndNorm(config)

    def forward(self, x: Tensor, mask: Tensor | None, positions: InAttention, probe: Probe) -> Tensor:
        def self_attention(x: Tensor, probe: Probe) -> Tensor:
            return self.self_attention(x, probe, mask, positions)

        x = self.around_self_attention(x, self_attention, probe.at("self"))
        x = self.around_feed_forward(x, self.feed_forward, probe.at("feed_forward"))
        return probe("output", x)


class DecoderLayer(nn.Module):
    """An encoder layer with cross-attention in the middle, which is the only way in which the source reaches it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.around_self_attention = AddAndNorm(config)
        self.cross_attention = CrossAttention(config)
        self.around_cross_attention = AddAndNorm(config)
        self.feed_forward = FeedForward(config)
        self.around_feed_forward = AddAndNorm(config)

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None,
        source: KeysValues,
        source_mask: Tensor | None,
        positions: InAttention,
        cache: Cache | None,
        probe: Probe,
    ) -> Tensor:
        def self_attention(x: Tensor, probe: Probe) -> Tensor:
            return self.self_attention(x, probe, mask, positions, cache)

        def cross_attention(x: Tensor, probe: Probe) -> Tensor:
            return self.cross_attention(x, probe, source, source_mask)

        x = self.around_self_attention(x, self_attention, probe.at("self"))
        x = self.around_cross_attention(x, cross_attention, probe.at("cross"))
        x = self.around_feed_forward(x, self.feed_forward, probe.at("feed_forward"))
        return probe("output", x)


class AddAndNorm(nn.Module):
    """The residual connection and the layer norm around a sublayer (The Annotated Transformer's SublayerConnection).

    With the norm after, as in the paper:     norm(x + sublayer(x))
    With the norm before, which trains more easily:     x + sublayer(norm(x))
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.norm = make_norm(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor, Probe], Tensor], probe: Probe) -> Tensor:
        x = residual = probe("input", x)
        if self.config.norm == "before":
            x = probe("normed", self.norm(x))
        x = self.dropout(probe("change", sublayer(x, probe)))
        if self.config.residuals:
            x = probe("sum", residual + x)
        if self.config.norm == "after":
            x = probe("normed", self.norm(x))
        return x


class FeedForward(nn.Module):
    """Equation 2: the same small network, applied to each position alone."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.width, config.feed_forward)
        self.activation = torch.relu if config.activation == "relu" else nn.functional.gelu
        self.contract = nn.Linear(config.feed_forward, config.width)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        hidden = probe("hidden", self.activation(self.expand(x)))  # [batch, position, feed-forward size]
        return self.contract(hidden)


def make_norm(config: ModelConfig) -> nn.Module:
    """Layer norm subtracts a vector's mean, divides by its deviation, and applies a learned gain and bias.

    RMS norm, which T5 uses, only divides by the root mean square and applies the gain.
    """
    return nn.LayerNorm(config.width) if config.norm_kind == "layer" else nn.RMSNorm(config.width, eps=1e-6)


def final_norm(config: ModelConfig) -> nn.Module:
    """With the norm before each sublayer, nothing has normalised the sum that leaves the last layer."""
    return make_norm(config) if config.norm == "before" else nn.Identity()
