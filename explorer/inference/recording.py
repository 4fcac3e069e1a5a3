"""Turns what a decoder asked, and was answered, into the passes of a trace.

A decoder never says what it chose. That shows in what it asks next, or in its output. So each pass is written down
when the next begins, which also means that only one pass's log-probabilities are held at a time.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

import torch

from explorer.data.tokenizers import BLANK
from explorer.decoding.decoder import Decoder
from explorer.decoding.model import before_end
from explorer.inference.runner import LogProbabilities, Read
from explorer.inference.trace import Choice, Hypothesis, Output, Pass, Slot
from explorer.model.modes import Mode

D = TypeVar("D", bound=Decoder, covariant=True)
ALTERNATIVES = 5


class Call(NamedTuple):
    mode: Mode
    reads: list[Read]
    start: int
    own: LogProbabilities  # the model's: [read, position from `start`, vocabulary]
    given: LogProbabilities  # what the decoder got, with any forced tokens


def describe(read: Sequence[int], written: Sequence[int], log_probabilities: LogProbabilities) -> list[Slot]:
    """A slot for each row of [slot, vocabulary]."""
    best, tokens = torch.from_numpy(log_probabilities[: len(read)]).topk(min(ALTERNATIVES, log_probabilities.shape[-1]))
    alternatives = [
        tuple(Choice(token, math.exp(value)) for token, value in zip(*row, strict=True) if value > -math.inf)
        for row in zip(tokens.tolist(), best.tolist(), strict=True)
    ]
    chances = [math.exp(log_probabilities[slot, token]) for slot, token in enumerate(written)]
    return [Slot(*slot) for slot in zip(read, written, chances, alternatives, strict=True)]


@dataclass
class Recorder(Generic[D]):
    """Serves any decoder. `recorders.py` has subclasses that tell more about some of them."""

    decoder: D
    end: int
    unchanged: Collection[int] = ()  # the positions of the prefix that were the model's own before the user's change
    passes: list[Pass] = field(default_factory=list)
    open: Call | None = None
    endings: dict[Read, tuple[int, int, float]] = field(default_factory=dict)  # for a read: its pass, row and p(END)

    def first_position(self, mode: Mode, reads: list[Read], start: int) -> int:
        """Earlier slots are known only if this pass goes on from the last one. Otherwise they are asked for too."""
        goes_on = self.open and self.open.mode is mode and self.open.reads == [read[:start] for read in reads]
        return start if goes_on and len(reads) == 1 else 0

    def note(self, call: Call) -> None:
        if self.open:
            self.passes.append(self.write_down(self.open, call, None))
        self.open = call

    def finish(self, output: Output) -> Output:
        if self.open:
            self.passes.append(self.write_down(self.open, None, output))
        return replace(output, winner=self.find(output) or self.add_ending(output))

    def add_ending(self, output: Output) -> tuple[int, int]:
        """A decoder may both end an output and go on with it. Then only going on has shown in what it asked."""
        if not (found := self.endings.get(tuple(output.tokens))):
            return len(self.passes) - 1, 0
        number, row, chance = found
        step = self.passes[number]
        *before, last = step.hypotheses[row].slots
        ended = Hypothesis((*before, last._replace(written=self.end, probability=chance)))
        self.passes[number] = replace(step, hypotheses=(*step.hypotheses, ended))
        return number, len(step.hypotheses)

    def find(self, output: Output) -> tuple[int, int] | None:
        """The last pass and hypothesis that hold the output."""
        for number, step in reversed(list(enumerate(self.passes))):
            for place, hypothesis in enumerate(step.hypotheses):
                written = [slot.written for slot in hypothesis.slots]
                whole = self.end in written or step.mode is not Mode.AR or output.cut_off
                if whole and hypothesis.status != "pruned" and before_end(written, self.end) == output.tokens:
                    return number, place
        return None

    def write_down(self, call: Call, following: Call | None, output: Output | None) -> Pass:
        """Either the next call or the output is given."""
        later = following.reads if following and following.mode is call.mode else []
        if call.mode is Mode.AR:
            later = [(call.reads[0][0], *output.tokens, *[self.end] * (not output.cut_off))] if output else later
            return Pass(Mode.AR, tuple(self.continuation(call, row, later) for row in range(len(call.reads))))
        later = [tuple(output.tokens)] if output else later
        hypotheses = tuple(self.filling(call, row, later) for row in range(len(call.reads)))
        again = bool(self.passes) and self.passes[-1].mode is call.mode
        return Pass(call.mode, hypotheses, "canvas" if call.mode is Mode.CANVAS else "refine" if again else "fill")

    def continuation(self, call: Call, row: int, later: list[Read]) -> Hypothesis:
        read = call.reads[row]
        self.endings[read[1:]] = len(self.passes), row, math.exp(call.own[row, len(read) - 1 - call.start, self.end])
        taken = [other[len(read)] for other in later if len(other) > len(read) and other[: len(read)] == read]
        token = taken[0] if taken else int(call.given[row, len(read) - 1 - call.start].argmax())
        slots = self.ar_slots(call, row, [*read[call.start + 1 :], token])
        earlier = self.passes[-1].hypotheses[0].slots[: call.start] if call.start else ()
        return Hypothesis((*earlier, *slots), parent=0 if call.start else None)

    def ar_slots(self, call: Call, row: int, written: list[int]) -> list[Slot]:
        """From the call's `start` on, with the user's own choices marked."""
        slots = describe(call.reads[row][call.start :], written, call.own[row])
        for place in range(min(len(getattr(self.decoder, "prefix", ())) - call.start, len(slots))):
            slots[place] = slots[place]._replace(mark="unchanged" if call.start + place in self.unchanged else "forced")
        return slots

    def filling(self, call: Call, row: int, later: list[Read]) -> Hypothesis:
        read = call.reads[row]
        taken = next((other for other in later if len(other) == len(read)), read)
        likeliest = call.given[row, : len(read)].argmax(axis=-1).tolist()
        written = [
            next(token for token in tokens if token != BLANK) for tokens in zip(read, taken, likeliest, strict=True)
        ]
        slots = describe(read, written, call.own[row])
        earlier = self.passes[-1].hypotheses if self.passes and self.passes[-1].mode is call.mode else ()
        parent = next((place for place, other in enumerate(earlier) if len(other.slots) == len(read)), None)
        for place, slot in enumerate(slots):
            before = slot if parent is None else earlier[parent].slots[place]
            if slot.read != BLANK:  # the model is not trained to say anything about a slot that it can read
                slots[place] = (before if before.written == slot.read else slot)._replace(read=slot.read, mark="kept")
            elif slot.written != before.written:
                slots[place] = slot._replace(mark="changed")
        if call.mode is Mode.CANVAS:
            kept = len(before_end(written, self.end)) + 1
            slots[kept:] = [slot._replace(mark="dropped") for slot in slots[kept:]]
        return Hypothesis(tuple(slots), parent)
