"""A quicker subclass for each of the model's parts.

A small model's token is so little arithmetic that finding and calling its parts would take as long again.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear as plain_linear
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks

from explorer.inference.speedups.cross_entropy import projected_cross_entropy, projected_ctc_loss
from explorer.inference.speedups.products import FEW, LONG, linear, long_attention, suits_one_dnn
from explorer.inference.speedups.short_attention import SHORT, short_attention
from explorer.model.attention import CrossAttention, MultiHeadAttention, SelfAttention
from explorer.model.embedding import Embedding
from explorer.model.layers import AddAndNorm, DecoderLayer, EncoderLayer, FeedForward, GatedFeedForward
from explorer.model.loss import Batch, Loss
from explorer.model.probe import Probe
from explorer.model.transformer import Transformer

QUICKER: dict[type[nn.Module], type[nn.Module]] = {}
LARGE_VOCABULARY = 500
HUGE_VOCABULARY = 32_000  # beyond it, the table is larger than the logits, and going over it in parts costs more


class Quick(nn.Module):
    """Submodules are also noted where Python looks first. torch finds them only after that lookup has failed."""

    def __init_subclass__(cls) -> None:
        if len(cls.__bases__) == 2:
            QUICKER[cls.__bases__[1]] = cls

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in self._modules:
            vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        vars(self).pop(name, None)

    def add_module(self, name: str, module: nn.Module | None) -> None:
        super().add_module(name, module)
        vars(self)[name] = module

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Unless it is hooked, compiled or trained, calling a module is calling its `forward`."""
        hooked = self._forward_hooks or self._forward_pre_hooks or _global_forward_hooks or _global_forward_pre_hooks
        if hooked or self._compiled_call_impl or torch.is_grad_enabled():
            return super().__call__(*arguments, **keywords)
        return self.forward(*arguments, **keywords)

    def weight_and_bias(self) -> tuple[Any, Any]:
        try:
            return self._parameters["weight"], self._parameters["bias"]
        except KeyError:  # pruned, or computed from other parameters
            return self.weight, self.bias


class QuickLinear(Quick, nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        weight, bias = self.weight_and_bias()
        if input.numel() * self.out_features < FEW:  # known without a look at the weights
            return plain_linear(input, weight, bias)
        return linear(input, weight, bias)


class QuickLayerNorm(Quick, nn.LayerNorm):
    def forward(self, input: Tensor) -> Tensor:
        return torch.layer_norm(input, self.normalized_shape, *self.weight_and_bias(), self.eps)


class QuickDropout(Quick, nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) if self.training and self.p else input


class QuickEmbedding(Quick, Embedding):
    def logits(self, x: Tensor) -> Tensor:
        return self.project(x) if self.output_scale == 1 else super().logits(x)

    def project(self, x: Tensor) -> Tensor:
        return linear(x, self.projection, self.output_bias)


class FusedAttention(Quick, MultiHeadAttention):
    def split_heads(self, x: Tensor) -> Tensor:
        """A single position needs no transposing."""
        batch, length, _ = x.shape
        return x.view(batch, self.heads, 1, -1) if length == 1 else super().split_heads(x)

    def join_heads(self, x: Tensor) -> Tensor:
        batch, _, length, _ = x.shape
        return x.reshape(batch, 1, -1) if length == 1 else super().join_heads(x)

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None, probe: Probe
    ) -> Tensor:
        """One kernel that never stores the weights, unless someone wants to see or change them."""
        if probe.wants("products", "bias", "scores", "weights"):
            return super().attend(query, key, value, mask, bias, probe)
        if query.size(2) > LONG and mask is None and bias is None and suits_one_dnn(query):
            return long_attention(query / math.sqrt(query.size(-1)) if self.scaled else query, key, value)
        if self.training and query.is_cpu and key.size(2) <= SHORT and bias is None:
            return short_attention(query, key, value, mask, query.size(-1) ** -0.5 if self.scaled else 1.0)
        if bias is not None:
            mask = bias.to(query.dtype) if mask is None else bias.to(query.dtype).masked_fill(~mask, -math.inf)
        return scaled_dot_product_attention(query, key, value, mask, scale=None if self.scaled else 1.0)


class QuickLoss(Quick, Loss):
    def token_loss(self, states: Tensor, answers: Tensor) -> Tensor:
        embedding = self.model.embedding
        # On a GPU, picking rows would make the shapes depend on the data, and a CUDA graph cannot hold that.
        if not states.is_cpu or len(embedding.table) <= LARGE_VOCABULARY:
            return super().token_loss(states, answers)
        scored = (answers.flatten() != self.model.pad).nonzero()[:, 0]
        states, answers = states.flatten(0, 1).index_select(0, scored), answers.flatten()[scored]
        if not self.goes_in_parts():
            return super().token_loss(states[None], answers[None])
        scaled = states * embedding.output_scale
        return projected_cross_entropy(scaled, embedding.projection, answers, self.label_smoothing)

    def slot_loss(self, states: Tensor, slots: Tensor, batch: Batch) -> Tensor:
        if not (states.is_cpu and self.goes_in_parts()):
            return super().slot_loss(states, slots, batch)
        scaled, table = states * self.model.embedding.output_scale, self.model.embedding.projection
        return projected_ctc_loss(scaled, table, slots, batch.nat_answers, batch.lengths)

    def goes_in_parts(self) -> bool:
        embedding = self.model.embedding
        return embedding.output_bias is None and LARGE_VOCABULARY < len(embedding.table) <= HUGE_VOCABULARY


class QuickSelfAttention(FusedAttention, SelfAttention): ...


class QuickCrossAttention(FusedAttention, CrossAttention): ...


class QuickFeedForward(Quick, FeedForward): ...


class QuickGatedFeedForward(Quick, GatedFeedForward): ...


class QuickIdentity(Quick, nn.Identity): ...


class QuickAddAndNorm(Quick, AddAndNorm): ...


class QuickEncoderLayer(Quick, EncoderLayer): ...


class QuickDecoderLayer(Quick, DecoderLayer): ...


class QuickTransformer(Quick, Transformer): ...
