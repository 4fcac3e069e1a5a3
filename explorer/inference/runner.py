"""Runs the network for the decoders of a batch of sources: one pass answers all of their questions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.data.tokenizers import BLANK, PAD, Tokenizer
from explorer.inference.patches import trusts_masks
from explorer.inference.pauses import BEFORE_A_PASS
from explorer.model.cache import Cache, Memory
from explorer.model.ctc import EMPTY
from explorer.model.modes import Mode
from explorer.model.probe import Probe
from explorer.model.transformer import Transformer

Read = tuple[int, ...]  # the tokens that the decoder reads, with BEGIN in AR
LogProbabilities = NDArray[np.float32]


class Question(NamedTuple):
    """One source's part of a pass."""

    source: int  # its row in the batch
    mode: Mode
    reads: list[Read]
    start: int = 0  # the first position for which an answer is wanted

    @property
    def width(self) -> int:
        return max(map(len, self.reads))


def strike_out(logits: LogProbabilities, tokenizer: Tokenizer, mode: Mode, start: int = 0) -> None:
    """Sets to -inf what may not be written in this mode."""
    empty = logits[..., EMPTY].copy() if mode is Mode.CTC else None
    tokenizer.strike_out(logits, start)
    if mode in (Mode.EXACT, Mode.CTC):
        logits[..., tokenizer.end] = -math.inf
    if empty is not None:
        logits[..., EMPTY] = empty


@dataclass
class Runner:
    """Answers are log-probabilities, with -inf for what may not be written."""

    network: Transformer
    tokenizer: Tokenizer
    memory: Memory
    probe: Probe
    only_likeliest: bool = False  # then an answer has the likeliest token in place of the whole vocabulary
    cache: Cache = field(default_factory=Cache)
    cached: dict[tuple[int, Read], int] = field(default_factory=dict)  # the cache's row for each source and read
    rows: int = 0  # in the cache
    normalisers: dict[int, NDArray[np.float32]] = field(default_factory=dict)  # by source: logit − log-probability

    foreseen: tuple[Read, Tensor] | None = None  # a likely output of the only source, and its logits

    def __post_init__(self) -> None:
        self.device = self.memory.states.device
        # A cache, and padding, are right only if the masks hold. With the user's own parts or patches they may not.
        self.trusts_masks = trusts_masks(self.network, self.probe.patches)
        self.selected = list(range(len(self.memory.states))), self.memory

    @cached_property
    def lengths(self) -> LogProbabilities:
        """[source, length]"""
        found = self.network.length_predictor(self.memory).log_softmax(-1, torch.float32).cpu().numpy()
        found[:, 0] = found[:, -1] = -math.inf  # a target has a token, and leaves room for END
        return found

    def foresee(self, read: Read, probe: Probe) -> None:
        """One pass now answers every later question about a beginning of this read."""
        _, logits = replace(self, probe=probe).logits([Question(0, Mode.AR, [read])])
        self.foreseen = read, logits

    def logits(self, questions: Sequence[Question]) -> tuple[int, Tensor]:
        """The first position that was computed, and [read, position from there, vocabulary]."""
        reads = [read for question in questions for read in question.reads]
        if self.foreseen and reads == [self.foreseen[0][: len(reads[0])]]:
            return questions[0].start, self.foreseen[1][:, questions[0].start : len(reads[0])]
        start, _, states = self.states(questions)
        return start, self.network.embedding.logits(states).float()

    def states(self, questions: Sequence[Question]) -> tuple[int, Tensor, Tensor]:
        """The first position that was computed, the tokens that were read, and [read, position from there, width]."""
        mode, reads = questions[0].mode, [read for question in questions for read in question.reads]
        memory = self.memory_of([question.source for question in questions for _ in question.reads])
        caches = mode is Mode.AR and self.trusts_masks
        start, width = self.rewind(questions) if caches else 0, max(map(len, reads))
        rows = np.array([read[start:] + (PAD,) * (width - len(read)) for read in reads], np.int64)
        tokens = torch.from_numpy(rows).to(self.device)
        if caches:
            states = self.network.decode(tokens, memory, cache=self.cache, probe=self.probe)
        else:
            start = min(question.start for question in questions)
            states = self.network.decode(tokens, memory, mode, tokens != PAD, probe=self.probe)[:, start:]
        return start, tokens, states

    def fill_blanks(self, questions: Sequence[Question]) -> list[LogProbabilities]:
        """[read, slot, 2]: each blank's likeliest token and its log-probability. Other slots are not worked out."""
        _, tokens, states = self.states(questions)
        blank = tokens == BLANK
        logits = self.network.embedding.logits(states[blank])[None].float().log_softmax(dim=-1).cpu().numpy()
        strike_out(logits, self.tokenizer, Mode.EXACT)
        found, best = np.zeros((*tokens.shape, 2), np.float32), logits[0].argmax(axis=-1)
        found[blank.cpu().numpy()] = np.stack([best, logits[0, range(len(best)), best]], axis=-1)
        return np.split(found, np.cumsum([len(question.reads) for question in questions[:-1]], dtype=int))

    def answer(self, questions: Sequence[Question]) -> list[LogProbabilities]:
        """[read, position from its `start`, vocabulary] for each question. They must all be of one mode."""
        BEFORE_A_PASS.get()()
        if self.only_likeliest and questions[0].mode is Mode.EXACT:
            return self.fill_blanks(questions)
        start, logits = self.logits(questions)
        found, answers, row = self.distribution(logits, questions[0].mode, start), [], 0
        for question in questions:
            part = slice(row, row + len(question.reads)), slice(question.start - start, None)
            answers.append(found[part])
            if self.tokenizer.rules.repetition_penalty != 1:
                self.normalisers[question.source] = logits[part].logsumexp(dim=-1).cpu().numpy()
            row += len(question.reads)
        return answers

    def memory_of(self, sources: list[int]) -> Memory:
        if sources != self.selected[0]:
            self.selected = sources, self.memory.select(torch.tensor(sources, device=self.device))
        return self.selected[1]

    def rewind(self, questions: Sequence[Question]) -> int:
        """Gives each read the cache's row that it continues. Returns the first position that has to be computed."""
        start = min(question.start for question in questions)
        asked = [(source, read) for source, _, reads, _ in questions for read in reads]
        known = [(source, read[:start]) for source, read in asked]
        if None in (parents := list(map(self.cached.get, known))):  # they may be the beginnings of longer reads
            beginnings = {(source, read[:start]): row for (source, read), row in self.cached.items()}
            parents = list(map(beginnings.get, known))
        rows_before, self.rows = self.rows, len(asked)
        self.cached = dict(zip(asked, range(self.rows), strict=True))
        if start == 0 or None in parents:
            self.cache = Cache()
            return 0
        self.cache.forget(start)
        if parents != list(range(rows_before)):
            self.cache = self.cache.select(torch.tensor(parents, device=self.device))
        return start

    def distribution(self, logits: Tensor, mode: Mode, start: int) -> LogProbabilities:
        """Banned tokens are struck out after the softmax, so the others keep the model's own probabilities."""
        found = (logits if self.only_likeliest else logits.log_softmax(dim=-1)).cpu().numpy()
        strike_out(found, self.tokenizer, mode, start)
        return found.argmax(axis=-1, keepdims=True) if self.only_likeliest else found
