"""Turns what a decoder asked, and was answered, into the passes of a trace.

A decoder never says what it chose. That shows in what it asks next, or in its output. So a pass can be written down
once the next has begun. That is done for several at a time, which is quicker, but never for so many that their
log-probabilities would take much room.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import torch

from explorer.data.rules import Ruled
from explorer.data.tokenizers import BLANK
from explorer.decoding.decoder import Decoder
from explorer.decoding.model import before_end
from explorer.inference.runner import LogProbabilities, Read
from explorer.inference.trace import Choice, Hypothesis, Output, Pass, Slot
from explorer.model.modes import Mode

D = TypeVar("D", bound=Decoder, covariant=True)
ALTERNATIVES = 5
MOST_BYTES = 1 << 20  # of log-probabilities that wait to be written down


class Call(NamedTuple):
    mode: Mode
    reads: list[Read]
    start: int
    own: LogProbabilities  # the model's: [read, position from `start`, vocabulary]
    given: LogProbabilities  # what the decoder got, with any forced tokens
    ruled: Ruled  # the model's, after its generation settings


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
    waiting: list[Call] = field(default_factory=list)
    endings: list[tuple[Read, int, int, float]] = field(default_factory=list)  # a read, its pass and row, log p(END)

    def first_position(self, mode: Mode, reads: list[Read], start: int) -> int:
        """Earlier slots are known only if this pass goes on from the last one. Otherwise they are asked for too."""
        last = self.waiting[-1] if self.waiting else None
        goes_on = last and last.mode is mode and last.reads == [read[:start] for read in reads]
        return start if goes_on and len(reads) == 1 else 0

    def note(self, call: Call) -> None:
        self.waiting.append(call)
        if len(self.waiting) * call.own.nbytes > MOST_BYTES:
            self.catch_up()

    def catch_up(self) -> None:
        for call, following in pairwise(self.waiting):
            self.passes.append(self.write_down(call, following, None))
        del self.waiting[:-1]

    def finish(self, output: Output) -> Output:
        self.catch_up()
        if self.waiting:
            self.passes.append(self.write_down(self.waiting.pop(), None, output))
        return replace(output, winner=self.find(output) or self.add_ending(output))

    def add_ending(self, output: Output) -> tuple[int, int]:
        """A decoder may both end an output and go on with it. Then only going on has shown in what it asked."""
        if not (found := [ending for ending in self.endings if list(ending[0][1:]) == output.tokens]):
            return len(self.passes) - 1, 0
        _, number, row, ending = found[-1]
        step = self.passes[number]
        *before, last = step.hypotheses[row].slots
        ended = Hypothesis((*before, last._replace(written=self.end, probability=math.exp(ending))))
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
        self.endings.append((read, len(self.passes), row, call.own.item(row, len(read) - 1 - call.start, self.end)))
        taken = [other[len(read)] for other in later if len(other) > len(read) and other[: len(read)] == read]
        token = taken[0] if taken else int(call.given[row, len(read) - 1 - call.start].argmax())
        slots = self.ar_slots(call, row, [*read[call.start + 1 :], token])
        earlier = self.passes[-1].hypotheses[0].slots[: call.start] if call.start else ()
        return Hypothesis((*earlier, *slots), parent=0 if call.start else None)

    def ar_slots(self, call: Call, row: int, written: list[int]) -> list[Slot]:
        """From the call's `start` on, with the choices of the generation settings and of the user marked."""
        slots = describe(call.reads[row][call.start :], written, call.own[row])
        for place, slot in enumerate(slots):
            if (rule := call.ruled.overruled.get((row, place))) and slot.written != slot.alternatives[0].token:
                slots[place] = slot._replace(mark="ruled", rule=rule)
        for place in range(min(len(getattr(self.decoder, "prefix", ())) - call.start, len(slots))):
            if call.start + place not in self.unchanged:
                slots[place] = slots[place]._replace(mark="forced", rule="")
            elif not slots[place].rule:
                slots[place] = slots[place]._replace(mark="unchanged")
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
