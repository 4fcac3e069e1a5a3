"""Mask-Predict (Ghazvininejad et al., 2019): fill every slot, blank the least sure ones, fill those again."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from explorer.data.tokenizers import BLANK, PAD
from explorer.decoding.decoder import Log, OneAtATime, describe
from explorer.decoding.one_pass import blank_slots
from explorer.decoding.reader import Reader
from explorer.decoding.trace import Hypothesis, Output, Pass
from explorer.messages import ExplorerError
from explorer.model.transformer import Mode
from explorer.settings import between


class Edit(NamedTuple):
    """The user's hand: after so many passes, pin a token to a slot for good, or blank it once."""

    after: int
    slot: int
    token: int = BLANK


@dataclass(frozen=True)
class MaskPredict(OneAtATime):
    name = "mask-predict"
    needs_nat = asks_length = True
    passes: int = between(1, 64, default=10)
    candidates: int = between(1, 8, default=3)  # lengths tried side by side
    length: int | None = between(1, 1024, default=None)  # try this length alone
    edits: tuple[Edit, ...] = ()

    def run_one(self, reader: Reader, log: Log) -> Output:
        lengths = [self.length] if self.length else likely_lengths(reader.lengths()[0], self.candidates)
        if not all(0 <= edit.slot < min(lengths) and 0 <= edit.after <= 64 for edit in self.edits):
            raise ExplorerError("error.edit_slot", last=min(lengths) - 1)
        reader = reader.select([0] * len(lengths))
        tokens = blank_slots(lengths)  # [candidate, slot]
        confidence = torch.zeros(tokens.shape)  # each token's log-probability when it was last written
        fixed = tokens == PAD  # never blanked: padding and pins
        passes = max([self.passes, *(edit.after + 1 for edit in self.edits)])
        for done in range(passes):
            read = tokens.masked_fill(self.least_sure(confidence, fixed, lengths, done), BLANK)
            for edit in self.edits:
                if edit.after == done:
                    read[:, edit.slot], fixed[:, edit.slot] = edit.token, edit.token != BLANK
            scores = reader.every_slot(read, Mode.EXACT)
            best, likeliest_tokens = scores.max(dim=-1)
            tokens = torch.where(read == BLANK, likeliest_tokens, read)
            confidence = torch.where(read == BLANK, best, confidence).masked_fill(fixed, 0)
            means = confidence.sum(dim=1) / (~fixed).sum(dim=1).clamp(min=1)
            if log is not None:
                log.append(record(read, tokens, scores, fixed, means, lengths, log))
        winner = int(means.argmax())
        return Output(tokens[winner, : lengths[winner]].tolist(), passes, winner=(-1, winner))

    def least_sure(self, confidence: Tensor, fixed: Tensor, lengths: list[int], done: int) -> Tensor:
        """[candidate, slot]: which to blank. Their share falls evenly, from all slots in the first pass."""
        left = self.passes - done
        counts = torch.tensor([[max(length * left // self.passes, 1) if left > 0 else 0] for length in lengths])
        ranks = confidence.masked_fill(fixed, math.inf).argsort(dim=1, stable=True).argsort(dim=1)
        return (ranks < counts) & ~fixed


def likely_lengths(scores: Tensor, count: int) -> list[int]:
    """Lengths that the predictor all but rules out are not tried: a confident filling could still win with one."""
    best, lengths = scores.topk(min(count, len(scores)))
    return list(lengths[best > best[0] - math.log(100)].tolist())


def record(
    read: Tensor, tokens: Tensor, scores: Tensor, fixed: Tensor, means: Tensor, lengths: list[int], log: list[Pass]
) -> Pass:
    hypotheses = []
    for row, length in enumerate(lengths):
        slots = describe(read[row, :length].tolist(), tokens[row, :length].tolist(), scores[row, :length])
        for place, slot in enumerate(slots):
            before = log[-1].hypotheses[row].slots[place] if log else slot
            if fixed[row, place]:
                slots[place] = slot._replace(mark="pinned", probability=1.0, alternatives=before.alternatives)
            elif slot.read != BLANK:  # the model is not trained to say anything about a slot that it can read
                slots[place] = before._replace(read=slot.read, mark="kept")
            elif slot.written != before.written:
                slots[place] = slot._replace(mark="changed")
        hypotheses.append(Hypothesis(tuple(slots), row if log else None, float(means[row])))
    return Pass(Mode.EXACT, tuple(hypotheses))
