"""The `model` that a decoder is given: it passes the decoder's questions on, and has them recorded."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from explorer.data.rules import Ruled, Rules
from explorer.data.tokenizers import BLANK
from explorer.decoding.decoder import Decoder
from explorer.decoding.model import Model, Tokens
from explorer.inference.recording import Call, Recorder
from explorer.inference.runner import LogProbabilities, Question
from explorer.inference.trace import Output
from explorer.model.modes import Mode
from explorer.own_code.decoder import Bounds

LEAST = -1e4  # the log-probability of a forced token that the model may not write at all


@dataclass(slots=True, kw_only=True)
class Session(Model):
    """One source being decoded. It gives the plain `Model`'s answers through a runner, which batches and caches."""

    ask: Callable[[Question], LogProbabilities]
    ask_lengths: Callable[[], LogProbabilities]
    row: int  # the source's, in its batch
    index: int
    begin: int
    end: int
    canvas: int
    stretched: int
    limit: int
    bounds: Bounds
    prefix: tuple[int, ...] = ()
    rules: Rules | None = None
    ask_normalisers: Callable[[], LogProbabilities | None] = lambda: None  # of the last answer
    as_answer: Callable[[LogProbabilities], Any] = torch.from_numpy
    recorder: Recorder[Decoder] | None = None
    blank: int = BLANK
    passes: int = 0
    last: Question | None = None

    def next_token(self, tokens: Tokens) -> Tensor:
        return self.as_answer(self.one_pass(Mode.AR, [(self.begin, *tokens)], len(tokens))[0, 0])

    def next_token_for_each(self, outputs: Sequence[Tokens]) -> Tensor:
        reads = [(self.begin, *tokens) for tokens in outputs]
        return torch.from_numpy(self.one_pass(Mode.AR, reads, len(outputs[0]))[:, 0])

    def every_next_token(self, tokens: Tokens, start: int = 0) -> Tensor:
        return torch.from_numpy(self.one_pass(Mode.AR, [(self.begin, *tokens)], start)[0, : len(tokens) + 1 - start])

    def lengths(self) -> Tensor:
        return torch.from_numpy(self.ask_lengths()[self.row])

    def fill(self, slots: Tokens, mode: Mode = Mode.EXACT) -> Tensor:
        return self.as_answer(self.one_pass(mode, [tuple(slots)], 0)[0, : len(slots)])

    def fill_each(self, outputs: Sequence[Tokens]) -> list[Tensor]:
        answers = self.one_pass(Mode.EXACT, list(map(tuple, outputs)), 0)
        return [self.as_answer(answer[: len(slots)]) for answer, slots in zip(answers, outputs, strict=True)]

    def one_pass(self, mode: Mode, reads: list[tuple[int, ...]], start: int) -> LogProbabilities:
        """[read, position from `start`, vocabulary]"""
        first = self.recorder.first_position(mode, reads, start) if self.recorder else start
        self.passes, self.last = self.passes + 1, Question(self.row, mode, reads, first)
        own = self.ask(self.last)
        ruled = self.rules.apply(own, reads, first, self.ask_normalisers()) if self.rules else Ruled(own, {})
        given = ruled.scores
        if mode is Mode.AR and first < len(self.prefix):
            given = forcing(given, own, self.prefix[first:])
        if self.recorder:
            self.recorder.note(Call(mode, reads, first, own, given, ruled))
            return given[:, start - first :].copy()  # the decoder may change its own
        return given

    def decode_with(self, decoder: Decoder) -> Output:
        tokens = list(decoder.decode(self))
        mode, reads = (self.last.mode, self.last.reads) if self.last else (Mode.EXACT, [])
        cut_off = len(tokens) >= (self.limit if mode is Mode.AR else len(reads[0]) if mode is Mode.CANVAS else math.inf)
        output = Output(tokens, self.passes, cut_off)
        return self.recorder.finish(output) if self.recorder else output


def forcing(allowed: LogProbabilities, own: LogProbabilities, tokens: tuple[int, ...]) -> LogProbabilities:
    """At each of the first positions only one token is left, so any decoder will take it."""
    forced = allowed.copy()
    for position, token in enumerate(tokens[: forced.shape[1]]):
        forced[:, position] = -math.inf
        for row, read in enumerate(own):
            forced[row, position, token] = max(read.item(position, token), LEAST)
    return forced
