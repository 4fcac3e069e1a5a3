"""Mask-Predict (Ghazvininejad et al., 2019): fill every slot, blank the least sure ones, and fill those again.

From the second pass on, a blank slot can see the tokens that were kept, so the slots come to agree.
"""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from torch import Tensor

from explorer.decoding.decoder import Decoder
from explorer.decoding.model import Model, likeliest
from explorer.messages import ExplorerError
from explorer.model.modes import Mode
from explorer.settings import a_length, between


class Edit(NamedTuple):
    """The user's change after so many passes: a token pinned to a slot for good, or None to blank the slot once."""

    after: int
    slot: int
    token: int | None = None


@dataclass
class Candidate:
    """An output of one length."""

    tokens: list[int]
    confidence: dict[int, float] = field(default_factory=dict)  # the log-probability of each slot that the model wrote

    def blank_least_sure(self, count: int, blank: int) -> None:
        for slot in sorted(self.confidence, key=lambda slot: (self.confidence[slot], slot))[:count]:
            self.tokens[slot] = blank

    def fill(self, log_probabilities: Tensor, blank: int) -> None:
        for slot, token in enumerate(likeliest(log_probabilities)):
            if self.tokens[slot] == blank:
                self.tokens[slot] = token
                self.confidence[slot] = log_probabilities[slot, token].item()

    def score(self) -> float:
        return fmean(self.confidence.values() or [0])


@dataclass(frozen=True, kw_only=True)
class MaskPredict(Decoder):
    name = "mask-predict"
    modes = (Mode.EXACT,)
    passes: int = between(1, 64, default=10, in_page=20)
    candidates: int = between(1, 8, default=3, in_page=5)  # so many lengths are tried side by side
    length: int | None = a_length()  # try this length alone
    edits: tuple[Edit, ...] = ()

    def decode(self, model: Model) -> list[int]:
        lengths = [self.length] if self.length else likely_lengths(model.lengths(), self.candidates)
        candidates = [Candidate([model.blank] * length) for length in lengths]
        for done in range(self.passes_with_edits()):
            for candidate in candidates:
                candidate.blank_least_sure(self.to_blank(len(candidate.tokens), done), model.blank)
                self.apply_edits(candidate, done, model.blank)
            answers = model.fill_each([candidate.tokens for candidate in candidates])
            for candidate, log_probabilities in zip(candidates, answers, strict=True):
                candidate.fill(log_probabilities, model.blank)
        return max(candidates, key=Candidate.score).tokens

    def to_blank(self, length: int, done: int) -> int:
        """The number falls evenly from pass to pass, from all the slots to a few."""
        left = self.passes - done
        return max(length * left // self.passes, 1) if left > 0 else 0

    # Not part of the algorithm: in the app, a user can pin or blank a slot between two passes.

    def passes_with_edits(self) -> int:
        return max([self.passes, *(edit.after + 1 for edit in self.edits)])

    def apply_edits(self, candidate: Candidate, done: int, blank: int) -> None:
        for edit in (edit for edit in self.edits if edit.after == done):
            if edit.slot >= len(candidate.tokens):
                raise ExplorerError("error.edit_slot", last=len(candidate.tokens) - 1)
            candidate.tokens[edit.slot] = blank if edit.token is None else edit.token
            candidate.confidence.pop(edit.slot, None)  # a slot without a confidence is never among the least sure

    @property
    def breadth(self) -> int:
        return self.candidates


def likely_lengths(log_probabilities: Tensor, count: int) -> list[int]:
    """A length a hundred times less likely than the best is not tried: a confident filling could win with it."""
    best, lengths = log_probabilities.topk(min(count, len(log_probabilities)))
    return list(lengths[best > best[0] - math.log(100)].tolist())
