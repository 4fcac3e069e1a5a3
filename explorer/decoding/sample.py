"""Sampling: like greedy decoding, but each token is drawn at random, so the same source can give other outputs."""

import math
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from explorer.decoding.decoder import Autoregressive
from explorer.decoding.model import Model
from explorer.settings import between


@dataclass(frozen=True, kw_only=True)
class Sample(Autoregressive):
    name = "sample"
    random = True
    temperature: float = between(0.01, 10, default=1.0)  # below 1 sharpens the distribution, above 1 flattens it
    top_k: int = between(0, 1000, default=0)  # keep only the k likeliest tokens; 0 keeps all
    top_p: float = between(0.01, 1, default=1.0)  # of those, keep the fewest whose probabilities add up to p
    seed: int = between(0, 2**31 - 1, default=0)

    def decode(self, model: Model) -> list[int]:
        tokens: list[int] = []
        while len(tokens) < model.limit:
            log_probabilities = model.next_token(tokens)
            if len(tokens) < len(self.prefix):
                token = self.prefix[len(tokens)]
            else:
                token = draw(self.distribution(log_probabilities), self.luck(model.index, len(tokens)))
            if token == model.end:
                break
            tokens.append(token)
        return tokens

    def luck(self, source: int, position: int) -> float:
        """A random number from 0 to 1. Each draw has its own, so forcing one token does not change the later draws."""
        return Random(f"{self.seed} {source} {position}").random()

    def distribution(self, log_probabilities: Tensor) -> Tensor:
        """The probabilities to draw from."""
        logits = log_probabilities / self.temperature
        if self.top_k or self.top_p < 1:
            ranked, tokens = logits.sort(descending=True, stable=True)
            if self.top_k:
                ranked[self.top_k :] = -math.inf
            probabilities = ranked.double().softmax(dim=-1)
            likelier_together = probabilities.cumsum(dim=-1) - probabilities
            ranked[likelier_together >= self.top_p] = -math.inf
            logits[tokens] = ranked
        return logits.softmax(dim=-1)


def draw(probabilities: Tensor, luck: float) -> int:
    """Like `torch.multinomial`: lays the probabilities end to end, and sees on which a random point falls."""
    ends = probabilities.cumsum(dim=-1, dtype=torch.double).numpy()
    return int(ends.searchsorted(luck * ends[-1], side="right"))
