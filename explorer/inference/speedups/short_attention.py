"""Attention over a few keys, for training on a CPU.

torch's kernels work on 16 numbers at a time, and fall back to one at a time for what is left over. A row of a dozen
scores is all left over. Filled up with scores that get no weight, its softmax is several times quicker.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

LANES = 16
SHORT = 64  # keys; with more, the fused kernel is as quick and stores less
HIDDEN = -1e30  # a score that gets no weight


def short_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    """softmax(Q Kᵀ · scale) V"""
    batch, heads, queries, _ = query.shape
    keys = key.size(2)
    scores = torch.bmm(query.flatten(0, 1), key.flatten(0, 1).mT).view(batch, heads, queries, keys)
    scores = scores * scale if mask is None else torch.where(mask, 0, HIDDEN).to(scores.dtype).add(scores, alpha=scale)
    weights = pad(scores.flatten(0, 1), (0, -keys % LANES), value=HIDDEN).softmax(dim=-1)[..., :keys]
    mixed = torch.bmm(weights, value.flatten(0, 1)).view(batch, heads, queries, -1)
    # A mask of the user's may let a query look nowhere. That query then gets nothing.
    return mixed if mask is None or (sees := mask.any(dim=-1, keepdim=True)).all() else mixed * sees
