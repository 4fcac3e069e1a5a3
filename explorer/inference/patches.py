"""The user's replacements for intermediate tensors: `decode(patch={name: function or array})`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from explorer.data.processor import Source
from explorer.inference.tensors import axes_of, has_batch, made_by_encoder, matching, tensor_names
from explorer.messages import ExplorerError
from explorer.model.modes import Mode
from explorer.model.probe import Patch
from explorer.model.transformer import Transformer
from explorer.own_code.parts import parts_of


@dataclass(frozen=True)
class OwnPatch:
    """It is applied to each hypothesis alone, so it meets the very shapes that `activations` gives."""

    name: str
    given: tuple[Callable[[Tensor], Any] | Tensor, ...]  # several patterns may match one name
    then: Patch | None = None  # switches heads off

    def __call__(self, x: Tensor) -> Tensor:
        x = torch.stack([self.replace(row) for row in x]) if has_batch(self.name, x) else self.replace(x)
        return self.then(x) if self.then else x

    def replace(self, x: Tensor) -> Tensor:
        for given in self.given:
            x = self.overwrite(x, given) if isinstance(given, Tensor) else self.call(x, given)
        return x

    def call(self, x: Tensor, function: Callable[[Tensor], Any]) -> Tensor:
        found = as_numbers(self.name, function(x.clone()))  # a copy, which the function may change in place
        if found.shape != x.shape:
            raise self.misfit(x, found)
        return found.to(x)

    def overwrite(self, x: Tensor, stored: Tensor) -> Tensor:
        """An output grows as it is written, so only the slots that both have are replaced."""
        sizes = list(zip(axes_of(self.name), x.shape, stored.shape, strict=False))
        if stored.dim() != x.dim() or any(axis != "slot" and ours != theirs for axis, ours, theirs in sizes):
            raise self.misfit(x, stored)
        shared, x = tuple(slice(min(ours, theirs)) for _, ours, theirs in sizes), x.clone()
        x[shared] = stored[shared].to(x)
        return x

    def misfit(self, x: Tensor, found: Tensor) -> ExplorerError:
        axes = ", ".join(axes_of(self.name))
        return ExplorerError("error.patch_shape", name=self.name, axes=axes, wanted=[*x.shape], found=[*found.shape])


def as_numbers(name: str, given: Any) -> Tensor:
    try:
        numbers = given if isinstance(given, Tensor) else torch.tensor(given)
    except (TypeError, ValueError, RuntimeError):
        raise ExplorerError("error.patch_kind", name=name, kind=type(given).__name__) from None
    if (numbers.isnan() if name.endswith(("products", "bias", "scores")) else ~numbers.isfinite()).any():
        raise ExplorerError("error.patch_nan", name=name)
    return numbers


def as_patches(given: Any, network: Transformer, source: Source) -> dict[str, OwnPatch]:
    """From a mapping of names or patterns to functions or arrays."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise ExplorerError("error.patch_form")
    names = tensor_names(network, source, Mode.CTC if len(network.modes) > Mode.CTC else Mode.AR)  # CTC has one more
    patches: dict[str, OwnPatch] = {}
    for pattern, patch in given.items():
        for name in matching([pattern], names):
            if name.endswith("weights") and "attention" in parts_of(network):
                raise ExplorerError("error.patch_own_attention", name=name)
            chosen = patch if callable(patch) else as_numbers(name, patch).detach().clone()
            patches[name] = OwnPatch(name, (*patches[name].given, chosen) if name in patches else (chosen,))
    return patches


def trusts_masks(network: Transformer, patches: Mapping[str, Patch]) -> bool:
    """Whether no slot can depend on a later one. The user's parts and patches may mix the slots as they like."""
    own = any(isinstance(patch, OwnPatch) and not made_by_encoder(name) for name, patch in patches.items())
    return not (own or parts_of(network))
