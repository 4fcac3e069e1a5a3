"""Quick gradients of a frozen model with respect to its input. They are the numbers that plain autograd gives."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear as plain_linear
from torch.overrides import TorchFunctionMode

from explorer.inference.speedups.products import FEW, linear


def quick_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """oneDNN serves only inference mode, and autograd takes only a copy of what was made there."""
    with torch.inference_mode():
        found = linear(x, weight, bias)
    return found.clone()


def is_large(x: Tensor, weight: Tensor) -> bool:
    return x.numel() * len(weight) >= FEW


class FrozenLinear(torch.autograd.Function):
    """`x Wᵀ + b` by oneDNN in both directions, with no gradient for the weights."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.weight = weight
        return quick_linear(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return Backwards.apply(gradient, ctx.weight), None, None


class Backwards(torch.autograd.Function):
    """A linear layer's backward pass. It is a `Function` only so that it can tell `vmap` how to batch it."""

    @staticmethod
    def forward(gradient: Tensor, weight: Tensor) -> Tensor:
        """One token depends on few of the decoder's slots. The others have a gradient of 0, and are left out."""
        rows = gradient.flatten(end_dim=-2)
        used = ((rows.amax(dim=1) != 0) | (rows.amin(dim=1) != 0)).nonzero()[:, 0]
        if len(used) == len(rows):
            return quick_linear(gradient, weight.T)
        found = rows.new_zeros(len(rows), weight.size(1))
        if len(used):
            found.index_copy_(0, used, quick_linear(rows.index_select(0, used), weight.T))
        return found.view(*gradient.shape[:-1], -1)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        """Nothing is kept, since nobody asks for second derivatives."""

    @staticmethod
    def vmap(info: Any, in_dims: Any, gradient: Tensor, weight: Tensor) -> tuple[Tensor, int]:
        return Backwards.forward(gradient.movedim(in_dims[0], 0), weight), 0


class FrozenProducts(TorchFunctionMode):
    """While it is entered, this thread's large linear layers are `FrozenLinear`s. The model is not touched."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is plain_linear and not kwargs and args[0].is_cpu and is_large(*args[:2]):
            x, weight, bias = args[0], args[1], args[2] if len(args) > 2 else None
            if weight.is_leaf and (bias is None or bias.is_leaf):  # else the user's part made it from the input
                return FrozenLinear.apply(x, weight.detach(), None if bias is None else bias.detach())
        return func(*args, **kwargs or {})
