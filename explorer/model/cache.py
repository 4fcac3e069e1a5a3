"""What the decoder keeps from one pass to the next, so that nothing is computed twice."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn


class KeysValues(NamedTuple):
    key: Tensor  # [batch, head, position, head width]
    value: Tensor

    def select(self, rows: Tensor) -> "KeysValues":
        return KeysValues(self.key.index_select(0, rows), self.value.index_select(0, rows))


@dataclass(frozen=True)
class Memory:
    """The encoded source, which stays the same while the decoder writes."""

    states: Tensor  # [batch, source, width]
    is_real: Tensor | None  # [batch, source], False on padding; None if there is none
    keys_values: tuple[KeysValues, ...]  # for each decoder layer's cross-attention

    def select(self, rows: Tensor) -> "Memory":
        """These rows of the batch. A row may be named several times."""
        is_real = None if self.is_real is None else self.is_real[rows]
        return Memory(self.states[rows], is_real, tuple(layer.select(rows) for layer in self.keys_values))


@dataclass
class Cache:
    """Each self-attention's keys and values for the tokens read so far.

    Under the look-ahead mask, a later token cannot change them. So each pass needs to compute only its new token.
    """

    past: dict[nn.Module, KeysValues] = field(default_factory=dict)

    @property
    def length(self) -> int:
        return next(iter(self.past.values())).key.size(2) if self.past else 0

    def extend(self, layer: nn.Module, key: Tensor, value: Tensor) -> KeysValues:
        """Adds the new tokens' keys and values, and returns those of all tokens."""
        if layer in self.past:
            earlier = self.past[layer]
            key, value = torch.cat([earlier.key, key], dim=2), torch.cat([earlier.value, value], dim=2)
        self.past[layer] = KeysValues(key, value)
        return self.past[layer]

    def forget(self, start: int) -> None:
        """Drops the tokens from `start` on, so that others can be read in their place."""
        if start < self.length:
            for layer, (key, value) in self.past.items():
                self.past[layer] = KeysValues(key[:, :, :start], value[:, :, :start])

    def select(self, rows: Tensor) -> "Cache":
        return Cache({layer: past.select(rows) for layer, past in self.past.items()})
