"""Autoregressive decoding that draws each token at random from a reshaped distribution."""

import math
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from explorer.decoding.greedy import Greedy
from explorer.decoding.reader import Row
from explorer.decoding.trace import Choice, Slot
from explorer.settings import between


@dataclass(frozen=True)
class Sample(Greedy):
    name = "sample"
    takes_likeliest = False
    temperature: float = between(0.01, 10, default=1.0)  # below 1 sharpens, above 1 flattens
    top_k: int = between(0, 1000, default=0)  # keep the k likeliest tokens; 0 keeps all
    top_p: float = between(0.01, 1, default=1.0)  # then the fewest that together reach p
    seed: int = between(0, 2**31 - 1, default=0)

    def reshape(self, scores: Tensor) -> Tensor:
        """Log-probabilities [row, vocabulary] -> the probabilities to draw from."""
        scores = scores.double() / self.temperature
        if self.top_k == 0 and self.top_p == 1:
            return scores.softmax(dim=-1)
        ranked, order = scores.sort(dim=-1, descending=True, stable=True)
        if self.top_k:
            ranked[:, self.top_k :] = -math.inf
        shares = ranked.softmax(dim=-1)
        ranked[shares.cumsum(dim=-1) - shares >= self.top_p] = -math.inf
        return torch.zeros_like(scores).scatter(-1, order, ranked.softmax(dim=-1))

    def choose(self, scores: Tensor, rows: list[Row], position: int) -> list[int]:
        """Each draw has its own seed, so it does not depend on the batch or on what was forced before it."""
        draws = torch.tensor(
            [[Random(f"{self.seed} {row.index} {position}").random()] for row in rows], dtype=torch.double
        )
        totals = self.reshape(scores).cumsum(dim=-1)
        return torch.searchsorted(totals, draws * totals[:, -1:], right=True)[:, 0].tolist()

    def explain(self, read: int, written: int, scores: Tensor) -> Slot:
        slot, reshaped = super().explain(read, written, scores), self.reshape(scores)[0]
        shown = {choice.token: choice.probability for choice in slot.alternatives} | {written: slot.probability}
        return slot._replace(alternatives=tuple(Choice(t, p, float(reshaped[t])) for t, p in shown.items()))
