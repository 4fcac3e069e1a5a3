"""Beam search: keep the few best outputs so far instead of one, because the likeliest token can lead to a dead end."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from explorer.decoding.decoder import Autoregressive
from explorer.decoding.model import Model, before_end
from explorer.settings import between


class Branch(NamedTuple):
    tokens: tuple[int, ...]
    total: float  # the sum of its tokens' log-probabilities


@dataclass(frozen=True, kw_only=True)
class Beam(Autoregressive):
    name = "beam"
    width: int = between(1, 256, default=4, in_page=8)  # how many outputs are kept
    length_penalty: float = between(0, 2, default=0.6)  # 0 favours short outputs; the paper uses 0.6

    def decode(self, model: Model) -> list[int]:
        live, finished = [Branch((), 0.0)], list[Branch]()
        while live and len(live[0].tokens) < model.limit:
            log_probabilities = model.next_token_for_each([branch.tokens for branch in live])
            best = best_extensions(live, log_probabilities, self.width)
            finished += [branch for branch in best if branch.tokens[-1] == model.end]
            live = [branch for branch in best if branch.tokens[-1] != model.end]
            if live and finished and max(map(self.score, finished)) >= self.best_possible_score(live[0], model.limit):
                break  # no live branch can win any more
        winner = max(finished or live, key=self.score)
        return before_end(list(winner.tokens), model.end)

    def score(self, branch: Branch) -> float:
        return branch.total / self.penalty(len(branch.tokens))

    def best_possible_score(self, branch: Branch, limit: int) -> float:
        """At best, it goes on to the limit without losing any more probability."""
        return branch.total / self.penalty(limit)

    def penalty(self, length: int) -> float:
        """Every token lowers the total, so longer outputs are forgiven some of it (Wu et al., 2016)."""
        return float(((5 + length) / 6) ** self.length_penalty)

    @property
    def breadth(self) -> int:
        return self.width


def best_extensions(live: list[Branch], log_probabilities: Tensor, count: int) -> list[Branch]:
    """Of all the ways to add one token to one branch, the `count` likeliest, best first."""
    totals = log_probabilities + torch.tensor([[branch.total] for branch in live], dtype=torch.double)
    best, places = totals.flatten().topk(min(count, totals.numel()))
    extensions = []
    for total, place in zip(best.tolist(), places.tolist(), strict=True):
        row, token = divmod(place, totals.size(1))
        if total > -math.inf:
            extensions.append(Branch((*live[row].tokens, token), total))
    return extensions
