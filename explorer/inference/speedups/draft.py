"""A large model's token takes as long as fetching all its weights from memory, and 16-bit weights come twice as fast.

So a copy with 16-bit matrices decodes first, and the model itself checks that whole draft in one pass. Every number
in a trace is the model's own: from where the draft is wrong, decoding simply goes on token by token.
"""

import copy
from threading import Lock
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from explorer.inference.speedups.modules import Quick
from explorer.model.transformer import Transformer

WORTHWHILE = 20_000_000  # weights; those of `translate` fit into the processor's cache, and its draft only costs time
HAS_KERNEL = "fbgemm" in torch.backends.quantized.supported_engines  # on x86
COPIES: WeakKeyDictionary[Transformer, Transformer] = WeakKeyDictionary()
MAKING = Lock()


class Rounded(Quick):
    """A linear layer whose matrix is kept in 16 bits."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.quantized.linear_prepack_fp16(weight, bias if bias is not None and bias.any() else None)
        self.kernel = torch.ops.quantized.linear_dynamic_fp16.default._op  # without its slow Python wrapper

    def forward(self, x: Tensor) -> Tensor:
        return self.kernel(x, self.packed)


def drafter_of(network: Transformer) -> Transformer | None:
    """Made on first use."""
    table = network.embedding.table
    if not (
        HAS_KERNEL and table.is_cpu and table.dtype == torch.float32 and network.config.size(len(table)) > WORTHWHILE
    ):
        return None
    with MAKING:
        if network not in COPIES:
            COPIES[network] = rounded(network)
        return COPIES[network]


def rounded(network: Transformer) -> Transformer:
    """Only what runs for every token is copied. The other weights are shared."""
    drafter = copy.deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})
    for name, module in list(drafter.decoder.named_modules()):
        if isinstance(module, nn.Linear) and not name.endswith(("cross_attention.key", "cross_attention.value")):
            drafter.decoder.set_submodule(name, Rounded(module.weight, module.bias))
    vars(drafter.embedding)["project"] = Rounded(network.embedding.projection, network.embedding.output_bias)
    return drafter
