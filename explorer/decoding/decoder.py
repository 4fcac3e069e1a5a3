"""The interface of all decoders. A decoder is its options and one method."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from explorer.decoding.reader import Reader
from explorer.decoding.trace import Choice, Output, Pass, Slot
from explorer.settings import Checked

Log = list[Pass] | None  # where to record the passes; None records nothing
ALTERNATIVES = 5


@dataclass(frozen=True)
class Decoder(Checked, ABC):
    name: ClassVar[str]
    needs_nat: ClassVar[bool] = False  # the model must have learned to fill in blanks
    asks_length: ClassVar[bool] = False
    takes_likeliest: ClassVar[bool] = False  # only the order of a slot's scores decides the output

    @abstractmethod
    def run(self, reader: Reader, log: Log) -> list[Output]:
        """Decode every row. A log is kept only for a single row."""


@dataclass(frozen=True)
class OneAtATime(Decoder):
    """A decoder that uses the batch for its own hypotheses, or whose rows would not stay in step."""

    def run(self, reader: Reader, log: Log) -> list[Output]:
        return [self.run_one(reader.select([row]), log) for row in range(len(reader.rows))]

    @abstractmethod
    def run_one(self, reader: Reader, log: Log) -> Output: ...


def likeliest(scores: Tensor) -> list[Any]:
    """The best token of each slot. NumPy finds it in a fraction of torch's time."""
    return scores.numpy().argmax(axis=-1).tolist()


def describe(read: Sequence[int], written: Sequence[int], scores: Tensor) -> list[Slot]:
    """Slots for the trace, from log-probabilities [slot, vocabulary]."""
    best, tokens = scores.topk(min(ALTERNATIVES, scores.size(-1)))
    alternatives = [
        tuple(Choice(token, math.exp(score)) for token, score in zip(*row, strict=True) if score > -math.inf)
        for row in zip(tokens.tolist(), best.tolist(), strict=True)
    ]
    table = scores.numpy()
    chances = [math.exp(table[slot, token]) for slot, token in enumerate(written)]
    return [Slot(*slot) for slot in zip(read, written, chances, alternatives, strict=True)]
