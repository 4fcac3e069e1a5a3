"""Everything that is there only for speed. It is applied to a plain model from outside, and gives the same numbers."""

from typing import TypeVar

from torch import nn

from explorer.inference.speedups.modules import QUICKER

M = TypeVar("M", bound=nn.Module)


def speed_up(model: M) -> M:
    """Changes each part's class, in place, to a quicker subclass. Weights, hooks and names stay as they are."""
    for module in model.modules():
        if quicker := QUICKER.get(type(module)):
            module.__class__ = quicker
            vars(module).update(module._modules)
    return model
