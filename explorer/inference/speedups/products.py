"""Large matrix products on a CPU.

torch multiplies with MKL, which on AMD processors reaches half the speed of oneDNN. Calling oneDNN takes longer to set
up, so small products stay where they are. It has no backward pass, so it serves decoding only.
"""

import torch
from torch import Tensor
from torch.nn.functional import linear as plain_linear

HAS_BOTH = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
LARGE = 4_000_000  # multiplications, where fetching the weights counts as two more rows
FEW = LARGE // 3  # so many multiplications are never large, even in a single row
LONG, ROWS_AT_A_TIME = 1024, 256  # queries


def suits_one_dnn(x: Tensor) -> bool:
    return not torch.compiler.is_compiling() and HAS_BOTH and x.is_cpu and torch.is_inference_mode_enabled()


def long_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """softmax(Q Kᵀ) V for Whisper's 1,500 positions: a head at a time, and so few rows that they stay in the cache."""
    heads = zip(*(x.flatten(0, 1).contiguous() for x in (query, key, value.mT)), strict=True)
    parts = [linear(linear(rows, k).softmax(dim=-1), v) for q, k, v in heads for rows in q.split(ROWS_AT_A_TIME)]
    return torch.cat(parts).view(*query.shape[:3], -1)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x Wᵀ + b`"""
    outputs, inputs = weight.shape
    small = (x.numel() + 2 * inputs) * outputs < LARGE
    if small or not suits_one_dnn(x):
        return plain_linear(x, weight, bias)
    rows = x.numel() // inputs
    # oneDNN compiles and keeps code for every shape that it meets. Rounding the rows up keeps the shapes few.
    spare = -rows % (1 << max(rows.bit_length() - 4, 0))
    flat = x.reshape(rows, inputs)
    flat = torch.cat([flat, flat[:spare]]) if spare else flat
    product = torch.ops.mkldnn._linear_pointwise.default(flat, weight, bias, "none", [], "")
    return product[:rows].view(*x.shape[:-1], outputs)
