"""What the decoder keeps between passes, so that nothing is computed twice."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor


class KeysValues(NamedTuple):
    key: Tensor  # [batch, head, position, head width]
    value: Tensor

    def select(self, rows: Tensor) -> "KeysValues":
        return KeysValues(self.key[rows], self.value[rows])


@dataclass(frozen=True)
class Memory:
    """The encoded source. Its keys and values never change while the decoder writes."""

    states: Tensor  # [batch, source, width]
    present: Tensor  # [batch, source], False on padding
    layers: tuple[KeysValues, ...]  # for each decoder layer's cross-attention

    def select(self, rows: Tensor) -> "Memory":
        return Memory(self.states[rows], self.present[rows], tuple(kv.select(rows) for kv in self.layers))


@dataclass
class Cache:
    """Self-attention keys and values of the tokens read so far. Under the causal mask they never change."""

    length: int = 0
    past: dict[object, KeysValues] = field(default_factory=dict)

    def extend(self, layer: object, new: KeysValues) -> KeysValues:
        if (old := self.past.get(layer)) is not None:
            new = KeysValues(torch.cat([old.key, new.key], dim=2), torch.cat([old.value, new.value], dim=2))
        self.past[layer] = new
        return new

    def select(self, rows: Tensor) -> "Cache":
        return Cache(self.length, {layer: kv.select(rows) for layer, kv in self.past.items()})
