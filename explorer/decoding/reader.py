"""What a decoder can ask of a model. Tests answer from a script instead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from explorer.data.tokenizers import PAD, Tokenizer
from explorer.model.cache import Cache, Memory
from explorer.model.probe import Probe
from explorer.model.transformer import Mode, Transformer


@dataclass(frozen=True)
class Row:
    """One source being decoded."""

    index: int  # among the caller's inputs
    slots: int  # a canvas this long should hold any output for it
    limit: int  # AR gives up after so many tokens


@dataclass
class Reader:
    """A model that has encoded some sources. Answers are log-probabilities, -inf for what may not be written."""

    network: Transformer
    tokenizer: Tokenizer
    memory: Memory
    rows: list[Row]
    probe: Probe
    cache: Cache = field(default_factory=Cache)
    normalise: bool = True  # False leaves out the softmax, which does not change the order of the scores

    @property
    def device(self) -> torch.device:
        return self.memory.states.device

    def next_token(self, prefixes: Sequence[Sequence[int]]) -> Tensor:
        """[row, position] -> [row, vocabulary]. Each prefix is one token longer than at the last call."""
        return self.read_on(prefixes, len(prefixes[0]) - 1).squeeze(1)

    def read_on(self, prefixes: Sequence[Sequence[int]], start: int) -> Tensor:
        """[row, position] -> [row, position from `start`, vocabulary]. What stands before `start` is in the cache."""
        self.cache.forget(start)
        new = torch.from_numpy(np.array([prefix[start:] for prefix in prefixes], np.int64))
        states = self.network.decode(new.to(self.device), Mode.AR, self.memory, None, self.cache, self.probe)
        return self.distribution(states, Mode.AR, start)

    def every_slot(self, tokens: Tensor, mode: Mode) -> Tensor:
        """[row, slot] -> [row, slot, vocabulary], in one NAT pass."""
        tokens = tokens.to(self.device)
        states = self.network.decode(tokens, mode, self.memory, tokens != PAD, probe=self.probe)
        return self.distribution(states, mode, 0)

    def lengths(self) -> Tensor:
        """[row, length]"""
        scores = self.network.length_predictor(self.memory).log_softmax(-1, torch.float32).cpu()
        scores[:, 0] = scores[:, -1] = -math.inf  # a target has a token, and leaves room for END
        return scores

    def distribution(self, states: Tensor, mode: Mode, start: int) -> Tensor:
        """Banned tokens are struck out after the softmax, so the others keep the model's own probabilities."""
        logits = self.network.embedding.logits(states).float()
        scores = (logits.log_softmax(dim=-1) if self.normalise else logits).cpu()
        self.tokenizer.strike_out(scores.numpy(), start)
        if mode is Mode.EXACT:
            scores[..., self.tokenizer.end] = -math.inf
        return scores

    def select(self, rows: list[int]) -> "Reader":
        """A reader for these rows, in this order. A row may be named several times."""
        index = torch.tensor(rows, device=self.device)
        chosen = [self.rows[row] for row in rows]
        memory = self.memory if chosen == self.rows else self.memory.select(index)
        return replace(self, memory=memory, rows=chosen, cache=self.cache.select(index))
