"""`x Wᵀ + b`, exactly as torch has it, but on the quicker of its two CPU libraries. Safe to skip when reading."""

import torch
from torch import Tensor, nn

# torch multiplies with MKL, which on AMD processors reaches half the speed of oneDNN. Calling oneDNN takes longer to
# set up, so small products stay where they are. It has no backward pass.
HAS_BOTH = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
LARGE = 1_000_000  # multiplications


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if x.numel() * weight.shape[0] > LARGE and HAS_BOTH and x.is_cpu and torch.is_inference_mode_enabled():
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return nn.functional.linear(x, weight, bias)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
