"""Runs a pass again with a probe, to see inside it. Decoding itself computes no attention weights, so it stays quick.

An AR output is replayed in one teacher-forced pass: under the causal mask, that gives each row exactly the
numbers it had when its token was written. With the user's own parts or patches, each pass is replayed by itself.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.data.batching import pad
from explorer.data.processor import Source
from explorer.inference.patches import as_patches, trusts_masks
from explorer.inference.tensors import BY_PAIR, has_batch, made_by_encoder, matching, tensor_names
from explorer.messages import ExplorerError
from explorer.model.attention import SelfAttention
from explorer.model.cache import Memory
from explorer.model.config import ModelConfig
from explorer.model.modes import Mode
from explorer.model.probe import Patch, Probe
from explorer.model.transformer import Transformer
from explorer.own_code.parts import parts_of

AttentionWeights = NDArray[np.float32]  # [layer, head, query, key]
KEPT = ("query", "key", "value", "heads")
PLACES = {"encoder": "encoder.{}.self", "decoder": "decoder.{}.self", "cross": "decoder.{}.cross"}


class Head(NamedTuple):
    """Layers and heads count from 0 in code and from 1 on the screen."""

    kind: str
    layer: int
    head: int

    @property
    def place(self) -> str:
        return PLACES[self.kind].format(self.layer)


def layers_of(kind: str, config: ModelConfig) -> int:
    return config.encoder_layers if kind == "encoder" else config.decoder_layers


def all_heads(config: ModelConfig) -> list[Head]:
    return [
        Head(k, layer, head) for k in PLACES for layer in range(layers_of(k, config)) for head in range(config.heads)
    ]


def as_heads(given: Any) -> list[Head]:
    """From one (kind, layer, head), or a list of them."""
    try:
        listed = list(given or ())
        return [Head(*head) for head in ([listed] if listed and isinstance(listed[0], str) else listed)]
    except TypeError:
        raise ExplorerError("error.no_head", head=repr(given)[:60]) from None


@torch.inference_mode(False)  # so that gradients can pass its masks
def switch_off(heads: Iterable[Head], config: ModelConfig) -> dict[str, Patch]:
    """Patches that replace these heads' outputs by zeros."""
    keep: dict[str, Tensor] = {}
    for head in heads:
        if head not in all_heads(config):
            raise ExplorerError("error.no_head", head=tuple(head))
        keep.setdefault(f"{head.place}.heads", torch.ones(config.heads, 1, 1))[head.head] = 0
    return {name: partial(lambda mask, x: x * mask.to(x), mask) for name, mask in keep.items()}


def encode(network: Transformer, sources: list[Source], probe: Probe) -> Memory:
    rows, device = [source.values for source in sources], network.embedding.table.device
    if len({len(row) for row in rows}) == 1:
        return network.encode(torch.stack(rows).to(device), None, probe)
    values, is_real = pad(rows)
    return network.encode(values.to(device), is_real.to(device), probe)


def attended(seen: dict[str, Tensor], place: str, name: str) -> Tensor:
    """A query or a key as it enters the dot product: rotated, if the positions do that."""
    return seen.get(f"{place}.rotated_{name}", seen[f"{place}.{name}"])


class Replay:
    """One source, encoded once, for any number of decoders."""

    def __init__(
        self, network: Transformer, source: Source, off: Iterable[Head], aligned: tuple[Head, ...], patch: Any = None
    ) -> None:
        self.network, self.source, self.off, self.aligned = network, source, tuple(off), aligned
        self.patch, self.own_patches = patch, as_patches(patch, network, source)
        self.patches = self.patches_with(self.off)
        self.trusts_masks = trusts_masks(network, self.patches)
        probe = Probe(KEPT, self.patches)
        with torch.inference_mode():
            self.memory, self.kept = encode(network, [source], probe), probe.seen
        self.last: tuple[object, dict[str, AttentionWeights]] = (None, {})

    def patches_with(self, off: Iterable[Head]) -> dict[str, Patch]:
        """The user's own patches, and after them those that switch these heads off."""
        patches = switch_off(off, self.network.config)
        return patches | {name: replace(own, then=patches.get(name)) for name, own in self.own_patches.items()}

    def activations(self, read: tuple[int, ...], mode: Mode, patterns: Iterable[str]) -> dict[str, NDArray[np.float32]]:
        """The tensors whose names match, without their batch axis."""
        names = matching(patterns, tensor_names(self.network, self.source, mode))
        seen: dict[str, Tensor] = {}
        if early := [name for name in names if made_by_encoder(name)]:
            seen |= self.encoder(*early)
        if late := [name for name in names if not made_by_encoder(name)]:
            seen |= self.decoder(read, mode, *late)
        alone = {name: seen[name][0] if has_batch(name, seen[name]) else seen[name] for name in names}
        return {name: x.detach().cpu().numpy().copy() for name, x in alone.items()}

    @torch.inference_mode()
    def encoder(self, *record: str) -> dict[str, Tensor]:
        """The encoder's tensors whose names end with one of `record`."""
        probe = Probe(record, self.patches)
        encode(self.network, [self.source], probe)
        return probe.seen

    @torch.inference_mode()
    def decoder(self, read: tuple[int, ...], mode: Mode, *record: str) -> dict[str, Tensor]:
        probe = Probe(record, self.patches)
        self.network.decode(torch.tensor([read], device=self.memory.states.device), self.memory, mode, probe=probe)
        return probe.seen

    def encoder_attention(self) -> AttentionWeights:
        return np.stack([self.encoder_weights(layer) for layer in range(len(self.network.encoder))])

    @torch.inference_mode()
    def encoder_weights(self, layer: int, heads: slice = slice(None), rows: slice = slice(None)) -> AttentionWeights:
        """[head, query, key]"""
        return self.encoder_self_attention(layer, heads, rows)["weights"][0].cpu().numpy()

    def encoder_self_attention(self, layer: int, heads: slice, rows: slice) -> dict[str, Tensor]:
        """Has the layer attend again, to the very tensors that it had, and records all that it computes.

        For sound, the weights of all heads and rows would be very large, so some can be chosen.
        """
        patched = any(f"encoder.{layer}.self.{name}" in self.patches for name in BY_PAIR)
        if patched or "attention" in parts_of(self.network):  # the user's code may not treat each head and row apart
            (weights,) = self.encoder(f"encoder.{layer}.self.weights").values()
            return {"weights": weights[:, heads, rows]}
        query, key = (attended(self.kept, f"encoder.{layer}.self", name)[:, heads] for name in ("query", "key"))
        bias = self.network.source_positions.in_attention(0, key.size(2), causal=False).bias
        module, probe = self.network.get_submodule(f"encoder.{layer}.self_attention"), Probe(record=("",))
        assert isinstance(module, SelfAttention)
        value = self.kept[f"encoder.{layer}.self.value"][:, heads, :, :1]  # the weights do not depend on it
        module.attend(query[:, :, rows], key, value, None, None if bias is None else bias[:, heads, rows], probe)
        return probe.seen

    def decoder_attention(self, read: tuple[int, ...], mode: Mode) -> dict[str, AttentionWeights]:
        asked, found = self.last
        if asked != (read, mode):
            seen = self.decoder(read, mode, "weights")
            found = {kind: self.stack(kind, seen) for kind in ("decoder", "cross")}
            self.last = ((read, mode), found)
        return found

    def stack(self, kind: str, seen: dict[str, Tensor]) -> AttentionWeights:
        layers = range(layers_of(kind, self.network.config))
        return torch.cat([seen[f"{PLACES[kind].format(layer)}.weights"] for layer in layers]).cpu().numpy()
