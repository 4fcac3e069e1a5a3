"""The one way to look inside a model, or to change what happens there.

The model passes each intermediate through `x = probe("name", x)`. A probe belongs to one call, never to the
model, so threads that share a model cannot see each other's.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from torch import Tensor

Patch = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Probe:
    """Records the tensors whose full names end with one of `record`, and replaces those named in `patches`."""

    record: tuple[str, ...] = ()
    patches: Mapping[str, Patch] = field(default_factory=dict)
    seen: dict[str, Tensor] = field(default_factory=dict)
    prefix: str = ""

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if not (self.record or self.patches):
            return x
        name = self.prefix + name
        if name in self.patches:
            x = self.patches[name](x)
        if name.endswith(self.record):
            self.seen[name] = x
        return x

    def at(self, part: str | int) -> "Probe":
        """The same probe, one level down: `probe.at("decoder").at(1).at("cross")`."""
        if not (self.record or self.patches):
            return self
        return Probe(self.record, self.patches, self.seen, f"{self.prefix}{part}.")

    def wants(self, *names: str) -> bool:
        if not (self.record or self.patches):
            return False
        return any(self.prefix + name in self.patches or (self.prefix + name).endswith(self.record) for name in names)


NO_PROBE = Probe()
