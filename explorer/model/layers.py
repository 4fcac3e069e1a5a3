"""One layer of the encoder, and one of the decoder (sections 3.1 and 3.3 of the paper)."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from explorer.model.attention import CrossAttention, SelfAttention
from explorer.model.cache import Cache, KeysValues
from explorer.model.config import ModelConfig
from explorer.model.positions.base import InAttention
from explorer.model.probe import Probe

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,  # the paper's: max(0, x). The others round its corner off.
    "gelu": nn.functional.gelu,
    "gelu_tanh": partial(nn.functional.gelu, approximate="tanh"),
    "swish": nn.functional.silu,
}


class EncoderLayer(nn.Module):
    """Self-attention, then a feed-forward network, each with Add & Norm around it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.around_self_attention = AddAndNorm(config)
        self.feed_forward = GatedFeedForward(config) if config.gated else FeedForward(config)
        self.around_feed_forward = AddAndNorm(config)

    def forward(self, x: Tensor, mask: Tensor | None, rotary_or_relative: InAttention, probe: Probe) -> Tensor:
        self_attention = partial(self.self_attention, mask=mask, rotary_or_relative=rotary_or_relative)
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
        self.feed_forward = GatedFeedForward(config) if config.gated else FeedForward(config)
        self.around_feed_forward = AddAndNorm(config)

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None,
        source: KeysValues,  # made from the encoder's output
        source_mask: Tensor | None,
        rotary_or_relative: InAttention,
        cache: Cache | None,
        probe: Probe,
    ) -> Tensor:
        self_attention = partial(self.self_attention, mask=mask, rotary_or_relative=rotary_or_relative, cache=cache)
        cross_attention = partial(self.cross_attention, source=source, mask=source_mask)
        x = self.around_self_attention(x, self_attention, probe.at("self"))
        x = self.around_cross_attention(x, cross_attention, probe.at("cross"))
        x = self.around_feed_forward(x, self.feed_forward, probe.at("feed_forward"))
        return probe("output", x)


class AddAndNorm(nn.Module):
    """The residual connection and the layer norm around a sublayer (The Annotated Transformer's SublayerConnection)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.norm = make_norm(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor, Probe], Tensor], probe: Probe) -> Tensor:
        x = probe("input", x)
        if self.config.norm == "before":  # x + sublayer(norm(x)), which trains more easily
            normed = self.norm(x)
            normed = probe("normed", normed)
            return self.add(x, sublayer(normed, probe), probe)
        else:  # norm(x + sublayer(x)), as in the paper
            normed = self.norm(self.add(x, sublayer(x, probe), probe))
            return probe("normed", normed)

    def add(self, x: Tensor, change: Tensor, probe: Probe) -> Tensor:
        change = probe("change", change)
        if not self.config.residuals:  # an experiment, to show what they are for
            return self.dropout(change)
        total = x + self.dropout(change)
        return probe("sum", total)


class FeedForward(nn.Module):
    """Equation 2: the same small network, applied to each position alone."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.width, config.feed_forward)
        self.activation = ACTIVATIONS[config.activation]
        self.contract = nn.Linear(config.feed_forward, config.width)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        hidden = self.activation(self.expand(x))  # [batch, position, feed-forward size]
        hidden = probe("hidden", hidden)
        return self.contract(hidden)


class GatedFeedForward(FeedForward):
    """Not in the paper: Flan-T5's (Shazeer, 2020). A third matrix decides how much of each hidden number gets by."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.gate = nn.Linear(config.width, config.feed_forward)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        hidden = self.activation(self.gate(x)) * self.expand(x)
        hidden = probe("hidden", hidden)
        return self.contract(hidden)


def make_norm(config: ModelConfig) -> nn.Module:
    """Layer norm subtracts a vector's mean, divides by its deviation, and applies a learned gain and bias.

    RMS norm, which T5 uses, only divides by the root mean square and applies the gain.
    """
    return nn.LayerNorm(config.width) if config.norm_kind == "layer" else nn.RMSNorm(config.width, eps=1e-6)


def final_norm(config: ModelConfig) -> nn.Module:
    """With the norm before each sublayer, nothing has normalised the sum that leaves the last layer."""
    return make_norm(config) if config.norm == "before" else nn.Identity()
