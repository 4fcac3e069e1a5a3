"""What the decoder keeps between passes, so that nothing is computed twice."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor


class KeysValues(NamedTuple):
    key: Tensor  # [batch, head, position, head width]
    value: Tensor

    def select(self, rows: Tensor) -> "KeysValues":
        return KeysValues(self.key.index_select(0, rows), self.value.index_select(0, rows))


@dataclass(frozen=True)
class Memory:
    """The encoded source. Its keys and values never change while the decoder writes."""

    states: Tensor  # [batch, source, width]
    present: Tensor | None  # [batch, source], False on padding; None if there is none
    layers: tuple[KeysValues, ...]  # for each decoder layer's cross-attention

    def select(self, rows: Tensor) -> "Memory":
        present = None if self.present is None else self.present[rows]
        return Memory(self.states[rows], present, tuple(kv.select(rows) for kv in self.layers))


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

    def forget(self, start: int) -> None:
        """Drops the tokens from `start` on, so that others can be read in their place."""
        if start < self.length:
            self.length = start
            self.past = {layer: KeysValues(*(x[:, :, :start] for x in kv)) for layer, kv in self.past.items()}

    def select(self, rows: Tensor) -> "Cache":
        return Cache(self.length, {layer: kv.select(rows) for layer, kv in self.past.items()})
