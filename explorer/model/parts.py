"""torch's `Module`, `Linear` and `LayerNorm`: the same numbers, sooner. Safe to skip when reading.

A small model's token is so little arithmetic that finding and calling its parts would take as long again.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks

# torch multiplies with MKL, which on AMD processors reaches half the speed of oneDNN. Calling oneDNN takes longer to
# set up, so small products stay where they are. It has no backward pass.
HAS_BOTH = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
LARGE = 4_000_000  # multiplications, where fetching the weights counts as two more rows


class Module(nn.Module):
    """Submodules are also noted where Python looks first. torch finds them only after that lookup has failed."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in self._modules:
            self.__dict__[name] = value

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self.__dict__.pop(name, None)

    def add_module(self, name: str, module: nn.Module | None) -> None:
        super().add_module(name, module)
        self.__dict__[name] = module

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Without hooks or gradients, calling a module is calling its `forward`."""
        hooked = self._forward_hooks or self._forward_pre_hooks or _global_forward_hooks or _global_forward_pre_hooks
        if hooked or keywords or torch.is_grad_enabled():
            return super().__call__(*arguments, **keywords)
        return self.forward(*arguments)

    def weight_and_bias(self) -> tuple[Any, Any]:
        try:
            return self._parameters["weight"], self._parameters["bias"]
        except KeyError:  # pruned, or computed from other parameters
            return self.weight, self.bias


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x Wᵀ + b`"""
    outputs, inputs = weight.shape
    rows = x.numel() // inputs
    if (rows + 2) * inputs * outputs < LARGE or not (HAS_BOTH and x.is_cpu and torch.is_inference_mode_enabled()):
        return nn.functional.linear(x, weight, bias)
    # oneDNN compiles and keeps code for every shape that it meets. Rounding the rows up keeps the shapes few.
    spare = -rows % (1 << max(rows.bit_length() - 3, 0))
    flat = x.reshape(rows, inputs)
    flat = torch.cat([flat, flat[:spare]]) if spare else flat
    product = torch.ops.mkldnn._linear_pointwise.default(flat, weight, bias, "none", [], "")
    return product[:rows].view(*x.shape[:-1], outputs)


class Linear(Module, nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, *self.weight_and_bias())


class LayerNorm(Module, nn.LayerNorm):
    def forward(self, input: Tensor) -> Tensor:
        return torch.layer_norm(input, self.normalized_shape, *self.weight_and_bias(), self.eps)


class Dropout(Module, nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) if self.training and self.p else input
