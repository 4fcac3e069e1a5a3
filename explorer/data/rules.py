"""A pretrained model's generation settings: rules that its makers put between its probabilities and the decoder.

They have the names that `transformers` gives them, and its lengths, which count the decoder's first token.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Read = tuple[int, ...]  # what the decoder has read, from its first token on


class Ruled(NamedTuple):
    scores: Scores  # [read, position, vocabulary]: the log-probabilities, with -inf for what may not be written
    overruled: dict[tuple[int, int], str]  # for a read and a position, the rule that set the likeliest token aside


@dataclass(frozen=True)
class Rules:
    end: int = 0
    prompt: tuple[tuple[str, tuple[int, ...]], ...] = ()  # for each first token, a rule and the tokens that it allows
    suppress_tokens: tuple[int, ...] = ()
    begin_suppress_tokens: tuple[int, ...] = ()  # as the first after the prompt
    bad_words_ids: tuple[Read, ...] = ()
    no_repeat_ngram_size: int = 0
    repetition_penalty: float = 1.0
    min_length: int = 0
    max_length: int = 0
    forces_end: bool = False  # at `max_length`

    def __bool__(self) -> bool:
        return self != Rules(self.end)

    def apply(self, own: Scores, reads: Sequence[Read], start: int, normalisers: Scores | None = None) -> Ruled:
        """`own` are the log-probabilities from position `start` on; adding `normalisers` gives the logits."""
        ruled = Ruled(own.copy(), {})
        for row, read in enumerate(reads):
            for place in range(len(read) - start):
                normaliser = 0.0 if normalisers is None else normalisers.item(row, place)
                if rule := self.apply_once(ruled.scores[row, place], read[: start + place + 1], normaliser):
                    ruled.overruled[row, place] = rule
        return ruled

    def apply_once(self, scores: Scores, read: Read, normaliser: float = 0.0) -> str:
        """Changes [vocabulary] in place. Returns the rule that overruled the model's first choice, if one did."""
        first, why = int(scores.argmax()), "repetition_penalty"
        if forced := self.forced(read):
            why, allowed = forced[0], list(forced[1])
            kept = scores[allowed]
            scores[:] = -math.inf
            scores[allowed] = kept
            return "" if first in allowed else why
        if self.repetition_penalty != 1:
            logits, penalty = scores[list(read)] + normaliser, self.repetition_penalty
            scores[list(read)] = np.where(logits < 0, logits * penalty, logits / penalty) - normaliser
        for rule, tokens in self.banned(read):
            scores[list(tokens)] = -math.inf
            why = rule if first in tokens else why
        return "" if scores.argmax() == first else why

    def forced(self, read: Read) -> tuple[str, tuple[int, ...]] | None:
        if self.forces_end and len(read) == self.max_length - 1:
            return "max_length", (self.end,)
        return self.prompt[len(read) - 1] if len(read) <= len(self.prompt) else None

    def banned(self, read: Read) -> Iterator[tuple[str, Sequence[int]]]:
        """Each rule, with the tokens that it does not allow after `read`."""

        def would_complete(phrases: Sequence[Read]) -> list[int]:
            return [phrase[-1] for phrase in phrases if read[len(read) + 1 - len(phrase) :] == phrase[:-1]]

        if size := self.no_repeat_ngram_size:
            yield "no_repeat_ngram_size", would_complete([read[at : at + size] for at in range(len(read) + 1 - size)])
        yield "bad_words_ids", would_complete(self.bad_words_ids)
        yield "suppress_tokens", self.suppress_tokens
        if len(read) == len(self.prompt) + 1:
            yield "begin_suppress_tokens", self.begin_suppress_tokens
        if len(read) < self.min_length:
            yield "min_length", [self.end]
