"""Attention, its mask and its heads."""

import math
from typing import Any

import torch
from torch import Tensor

from explorer.exercises.quiz import Answer, Case, Mistakes, Quiz, randoms
from explorer.messages import Message
from explorer.model.attention import MultiHeadAttention, attention
from explorer.model.config import ModelConfig
from explorer.model.masks import look_ahead_mask, padding_mask
from explorer.own_code.function import OwnFunction
from explorer.own_code.results import as_mask

CPU = torch.device("cpu")


class Attention(Quiz):
    name = "attention"
    results = ("output", "weights")
    mistakes = (
        ("unscaled", "no_root", "multiplied", "wrong_size", "model_width"),
        ("over_queries", "over_heads", "no_softmax"),
        ("mask_ignored", "mask_inverted", "mask_after", "mask_zero"),
        ("swapped", "returns_scores"),
    )

    def cases(self) -> list[Case]:
        """Masked self-attention, cross-attention with padding, and one query with nothing hidden."""
        padding = padding_mask(torch.arange(7) < torch.tensor([[7], [4]]))
        shapes = [(5, 5, 4, look_ahead_mask(0, 5, CPU)), (4, 7, 16, padding), (1, 6, 8, torch.tensor(True))]
        cases = []
        for seed, (queries, keys, width, mask) in enumerate(shapes):
            assert mask is not None
            tensors = randoms(seed, *((2, 3, length, width) for length in (queries, keys, keys)))
            cases.append((*tensors, mask.expand(2, 3, queries, keys).contiguous()))
        return cases

    right = staticmethod(attention)

    def mistaken(self, mistakes: Mistakes, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Answer:
        _, heads, queries, width = query.shape
        squares = {"unscaled": 1, "no_root": width**2, "multiplied": 1 / width, "wrong_size": queries}
        squares["model_width"] = heads * width
        scores = query @ key.mT / math.sqrt(next((squares[m] for m in mistakes if m in squares), width))
        if not mistakes & {"mask_ignored", "mask_after"}:
            hidden = mask if "mask_inverted" in mistakes else ~mask
            scores = scores.masked_fill(hidden, 0 if "mask_zero" in mistakes else -math.inf)
        axis = -2 if "over_queries" in mistakes else 1 if "over_heads" in mistakes else -1
        weights = scores if "no_softmax" in mistakes else scores.softmax(dim=axis)
        weights = weights * mask if "mask_after" in mistakes else weights
        answer = weights @ value, scores if "returns_scores" in mistakes else weights
        return answer[::-1] if "swapped" in mistakes else answer


class LookAheadMask(Quiz):
    name = "look_ahead_mask"
    mistakes = (("inverted", "transposed", "hides_itself", "one_ahead", "hides_nothing"),)

    def cases(self) -> list[Case]:
        return [(5,), (1,), (2,), (130,)]

    def right(self, length: int) -> Tensor | None:
        return look_ahead_mask(0, length, CPU)

    def mistaken(self, mistakes: Mistakes, length: int) -> Tensor:
        ones = torch.ones(length, length, dtype=torch.bool)
        masks = ones.triu(1), ones.triu(), ones.tril(-1), ones.tril(1), ones
        return next(mask for name, mask in zip(self.mistakes[0], masks, strict=True) if name in mistakes)

    def answer(self, own: OwnFunction, case: Case) -> Answer:
        return (as_mask(own, own(*case), *case),)

    def explain(self, case: Case, found: Answer, wanted: Answer) -> list[Message]:
        sees_ahead = found[0] & ~wanted[0]
        query, key = (sees_ahead if sees_ahead.any() else found[0] != wanted[0]).nonzero()[0].tolist()
        return [self.hint("sees" if sees_ahead.any() else "cannot_see", query=query + 1, key=key + 1)]


def heads_of(heads: int, width: int) -> Any:
    return MultiHeadAttention(ModelConfig(heads=heads, width=width))


class SplitHeads(Quiz):
    name = "split_heads"
    mistakes = (("only_reshaped", "not_transposed", "interleaved"),)

    def cases(self) -> list[Case]:
        return [(*randoms(0, (2, 5, 12)), 3), (*randoms(1, (1, 4, 16)), 4), (*randoms(2, (3, 1, 8)), 1)]

    def right(self, x: Tensor, heads: int) -> Any:
        return heads_of(heads, x.size(-1)).split_heads(x)

    def mistaken(self, mistakes: Mistakes, x: Tensor, heads: int) -> Tensor:
        batch, length, _ = x.shape
        if "interleaved" in mistakes:
            return x.view(batch, length, -1, heads).permute(0, 3, 1, 2)
        return x.view(batch, heads, length, -1) if "only_reshaped" in mistakes else x.view(batch, length, heads, -1)


class JoinHeads(Quiz):
    name = "join_heads"
    mistakes = (("only_reshaped", "interleaved", "averaged", "added"),)

    def cases(self) -> list[Case]:
        return [(x,) for x in randoms(0, (2, 3, 5, 4), (1, 4, 4, 4), (3, 1, 1, 8))]

    def right(self, x: Tensor) -> Any:
        return heads_of(x.size(1), x.size(1) * x.size(3)).join_heads(x)

    def mistaken(self, mistakes: Mistakes, x: Tensor) -> Tensor:
        if mistakes & {"averaged", "added"}:
            return x.mean(dim=1) if "averaged" in mistakes else x.sum(dim=1)
        return (x.permute(0, 2, 3, 1) if "interleaved" in mistakes else x).reshape(x.size(0), x.size(2), -1)
