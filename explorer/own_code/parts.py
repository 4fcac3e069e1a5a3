"""A model in which the user's functions take the place of some parts. It shares its weights with the original."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from explorer.messages import ExplorerError, Message
from explorer.model.attention import CrossAttention, MultiHeadAttention, SelfAttention
from explorer.model.config import ModelConfig
from explorer.model.layers import FeedForward
from explorer.model.modes import Mode
from explorer.model.positions.sinusoidal import Sinusoidal
from explorer.model.probe import Probe
from explorer.model.transformer import Transformer
from explorer.own_code.function import OwnFunction
from explorer.own_code.marks import PART_NAMES, check_part_name
from explorer.own_code.results import as_mask, as_pair, as_tensor, refuse_nan

Parts = Mapping[str, OwnFunction]
# The functions compute the paper's parts. These say whether a model has that very part.
FITS: dict[str, Callable[[ModelConfig], bool]] = {
    "attention": lambda config: config.scale_scores and config.positions != "relative",
    "sinusoidal_positions": lambda config: config.positions == "sinusoidal",
    "layer_norm": lambda config: config.norm_kind == "layer",
    "feed_forward": lambda config: config.activation == "relu" and not config.gated,
}


def fits(name: str, config: ModelConfig) -> bool:
    return name not in FITS or FITS[name](config)


def fitting(parts: Parts, config: ModelConfig) -> Parts:
    """Those that this model has, in their usual order."""
    return {name: parts[name] for name in PART_NAMES if name in parts and fits(name, config)}


def unused(name: str) -> Message:
    return Message("code.does_not_fit", {"name": name, "reason": Message(f"code.unfit.{name}")})


def as_parts(given: Any, config: ModelConfig) -> dict[str, OwnFunction]:
    """From a mapping of names to functions. None stands for the built-in part."""
    if not isinstance(given, Mapping):
        raise ExplorerError("code.using_form")
    for name, function in given.items():
        check_part_name(name)
        if function is not None and not fits(name, config):
            raise ExplorerError("code.does_not_fit", **unused(name).values)
    return {name: OwnFunction.of(given[name], name) for name in PART_NAMES if given.get(name) is not None}


def copies(*tensors: Tensor) -> list[Tensor]:
    """A function may change its arguments in place without harm to the model."""
    return [tensor.clone(memory_format=torch.contiguous_format) for tensor in tensors]


def result(own: OwnFunction, found: Any, shape: Sequence[int], given: Sequence[Tensor], what: str = "result") -> Tensor:
    tensor = as_tensor(own, found, shape, what)
    if not tensor.isfinite().all() and all(x.isfinite().all() for x in given):  # else the run has diverged
        refuse_nan(own, tensor, what)
    if what != "weights" and torch.is_grad_enabled() and given and given[0].requires_grad and not tensor.requires_grad:
        raise own.fault(Message("code.no_gradient"))
    return tensor.to(given[0]) if given else tensor


class OwnAttention(MultiHeadAttention):
    parts: Parts

    def split_heads(self, x: Tensor) -> Tensor:
        if not (own := self.parts.get("split_heads")):
            return super().split_heads(x)
        batch, length, width = x.shape
        return result(own, own(*copies(x), self.heads), (batch, self.heads, length, width // self.heads), [x])

    def join_heads(self, x: Tensor) -> Tensor:
        if not (own := self.parts.get("join_heads")):
            return super().join_heads(x)
        batch, heads, length, width = x.shape
        return result(own, own(*copies(x)), (batch, length, heads * width), [x])

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None, probe: Probe
    ) -> Tensor:
        """The function always gets a whole mask, even where nothing is hidden."""
        if not (own := self.parts.get("attention")):
            return super().attend(query, key, value, mask, bias, probe)
        given, shape = (value, query, key), (*query.shape[:3], key.size(2))
        whole = (query.new_ones((), dtype=torch.bool) if mask is None else mask).expand(shape)
        output, weights = as_pair(own, own(*copies(query, key, value, whole)), "output", "weights")
        probe("weights", result(own, weights, shape, given, "weights").float())
        return result(own, output, query.shape, given, "output")


class OwnSelfAttention(OwnAttention, SelfAttention): ...


class OwnCrossAttention(OwnAttention, CrossAttention): ...


class OwnLayerNorm(nn.LayerNorm):
    parts: Parts

    def forward(self, input: Tensor) -> Tensor:
        own, given = self.parts["layer_norm"], (input, self.weight, self.bias)
        return result(own, own(*copies(*given)), input.shape, given)


class OwnFeedForward(FeedForward):
    parts: Parts

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        """The matrices are given as the paper writes them, [inputs, outputs]."""
        first, second = self.expand, self.contract
        own, given = self.parts["feed_forward"], (x, first.weight.T, first.bias, second.weight.T, second.bias)
        return result(own, own(*copies(*given)), x.shape, given)


class OwnTransformer(Transformer):
    parts: Parts
    built_in: Transformer

    def target_mask(
        self, target: Tensor, start: int, mode: Mode, is_real: Tensor | None, probe: Probe
    ) -> Tensor | None:
        if not ((own := self.parts.get("look_ahead_mask")) and self.hides_later_tokens(mode)):
            return super().target_mask(target, start, mode, is_real, probe)
        length = start + target.size(1)
        return probe("decoder.mask", as_mask(own, own(length), length)[start:].to(target.device))


SUBCLASSES: list[tuple[type[nn.Module], type[nn.Module], tuple[str, ...]]] = [
    (SelfAttention, OwnSelfAttention, ("attention", "split_heads", "join_heads")),
    (CrossAttention, OwnCrossAttention, ("attention", "split_heads", "join_heads")),
    (nn.LayerNorm, OwnLayerNorm, ("layer_norm",)),
    (FeedForward, OwnFeedForward, ("feed_forward",)),
    (Transformer, OwnTransformer, PART_NAMES),
]


def parts_of(network: Transformer) -> Parts:
    return network.parts if isinstance(network, OwnTransformer) else {}


def built_in(network: Transformer) -> Transformer:
    return network.built_in if isinstance(network, OwnTransformer) else network


def with_parts(network: Transformer, parts: Parts) -> Transformer:
    """Exactly these parts are the user's, whichever were before."""
    network = built_in(network)
    if not parts:
        return network
    changed = copy.deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})
    for module in changed.modules():
        for kind, subclass, names in SUBCLASSES:
            if isinstance(module, kind) and parts.keys() & names:
                module.__class__, vars(module)["parts"] = subclass, parts
        if isinstance(module, Sinusoidal) and (own := parts.get("sinusoidal_positions")):
            found = own(*module.table.shape, network.config.position_base)
            module.table = result(own, found, module.table.shape, [module.table]).detach()
    vars(changed)["built_in"] = network  # not as a submodule, whose weights would be saved twice
    return changed
