"""What a trace tells about particular decoders, beyond what was asked and answered."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import fmean
from typing import Any

import torch

from explorer.decoding.beam import Beam, Branch, best_extensions
from explorer.decoding.ctc import Ctc
from explorer.decoding.decoder import Decoder
from explorer.decoding.draft_verify import DraftVerify
from explorer.decoding.mask_predict import MaskPredict
from explorer.decoding.sample import Sample
from explorer.decoding.teacher_forced import TeacherForced
from explorer.inference.recording import Call, Recorder, describe
from explorer.inference.runner import Read
from explorer.inference.trace import Choice, Hypothesis, Mark, Output, Pass, Slot, Standing
from explorer.model.ctc import EMPTY
from explorer.model.modes import Mode

PRUNED_SHOWN = 2  # of the many branches that miss the beam, a trace keeps the best few


class SampleRecorder(Recorder[Sample]):
    """Adds the probabilities that the token was drawn from."""

    def ar_slots(self, call: Call, row: int, written: list[int]) -> list[Slot]:
        (slot,) = super().ar_slots(call, row, written)
        reshaped = self.decoder.distribution(torch.from_numpy(call.ruled.scores[row, 0])).numpy()
        shown = {choice.token: choice.probability for choice in slot.alternatives} | {slot.written: slot.probability}
        return [
            slot._replace(alternatives=tuple(Choice(token, p, float(reshaped[token])) for token, p in shown.items()))
        ]


@dataclass
class BeamRecorder(Recorder[Beam]):
    """Adds each branch's score and fate, and the best branches that were pruned."""

    branches: list[Branch] = field(default_factory=lambda: [Branch((), 0.0)])  # those of the last pass

    def first_position(self, mode: Mode, reads: list[Read], start: int) -> int:
        return start

    def write_down(self, call: Call, following: Call | None, output: Output | None) -> Pass:
        places = {branch.tokens: place for place, branch in enumerate(self.branches)}
        live, given = [self.branches[places[read[1:]]] for read in call.reads], torch.from_numpy(call.given[:, 0])
        width, best = self.decoder.width, best_extensions(live, given, self.decoder.width + PRUNED_SHOWN)
        tied = len({branch.total for branch in best}) < len(best)  # then only the beam's own call tells what it kept
        kept = best_extensions(live, given, width) if tied else best[:width]
        self.branches, hypotheses = kept + [branch for branch in best if branch not in kept][:PRUNED_SHOWN], []
        for branch in self.branches:
            *before, token = branch.tokens
            (slot,) = self.ar_slots(call, [read[1:] for read in call.reads].index(tuple(before)), [token])
            parent = places[tuple(before)] if self.passes else None
            earlier = () if parent is None else self.passes[-1].hypotheses[parent].slots
            status: Standing = "pruned" if branch not in kept else "finished" if token == self.end else "live"
            hypotheses.append(Hypothesis((*earlier, slot), parent, self.decoder.score(branch), status))
        return Pass(Mode.AR, tuple(hypotheses), "branch")


class TeacherRecorder(Recorder[TeacherForced]):
    """Adds each slot's right answer and its loss."""

    def write_down(self, call: Call, following: Call | None, output: Output | None) -> Pass:
        slots = self.ar_slots(call, 0, call.given[0].argmax(axis=-1).tolist())
        for place, answer in enumerate([*self.decoder.reference, self.end]):
            loss = -float(call.own[0, place, answer])
            slots[place] = slots[place]._replace(expected=Choice(answer, math.exp(-loss)), loss=loss)
        return Pass(Mode.AR, (Hypothesis(tuple(slots)),), "teach")


class DraftRecorder(Recorder[DraftVerify]):
    """Sets the draft beside each check, and marks what became of it."""

    def first_position(self, mode: Mode, reads: list[Read], start: int) -> int:
        return start

    def write_down(self, call: Call, following: Call | None, output: Output | None) -> Pass:
        if call.mode is not Mode.AR:
            return replace(super().write_down(call, following, output), role="draft")
        earlier = self.passes[-1].hypotheses[0].slots
        draft = [slot.written for slot in earlier] + [self.end] * (len(self.passes) == 1)
        settled = following.start if following else len(output.tokens) + 1 if output else 0
        slots = [slot._replace(mark=own_mark(slot) or "kept", expected=None) for slot in earlier[: call.start]]
        for place, slot in enumerate(self.ar_slots(call, 0, call.given[0].argmax(axis=-1).tolist()), start=call.start):
            drafted, mark = None, own_mark(slot)
            if place < len(draft) and not mark:
                drafted = Choice(draft[place], math.exp(call.own[0, place - call.start, draft[place]]))
                mark = "accepted" if drafted.token == slot.written else "rejected"
            slots.append(slot._replace(mark="discarded" if place >= settled else mark, expected=drafted))
        return Pass(Mode.AR, (Hypothesis(tuple(slots), parent=0),), "check")


def own_mark(slot: Slot) -> Mark:
    """A mark that says what the user did."""
    return slot.mark if slot.mark in ("forced", "unchanged") else ""


class MaskPredictRecorder(Recorder[MaskPredict]):
    """Marks the user's pins and blanks, and scores each length."""

    def filling(self, call: Call, row: int, later: list[Read]) -> Hypothesis:
        filled, done = super().filling(call, row, []), len(self.passes)  # a pin in the next read is not its choice
        slots = list(filled.slots)
        latest = {edit.slot: edit for edit in sorted(self.decoder.edits, key=lambda e: e.after) if edit.after <= done}
        for place, edit in latest.items():
            if edit.token is not None:
                before = self.passes[-1].hypotheses[row].slots[place] if self.passes else slots[place]
                slots[place] = slots[place]._replace(mark="pinned", probability=1.0, alternatives=before.alternatives)
            elif edit.after == done:
                slots[place] = slots[place]._replace(mark="blanked")
        own = [math.log(slot.probability) for slot in slots if slot.mark != "pinned"]
        return Hypothesis(tuple(slots), filled.parent, fmean(own or [0]))


class CtcRecorder(Recorder[Ctc]):
    """Marks the slots that the collapse takes away."""

    def write_down(self, call: Call, following: Call | None, output: Output | None) -> Pass:
        row = call.given[0].argmax(axis=-1).tolist()
        slots = describe(call.reads[0], row, call.own[0])
        for place, (before, token) in enumerate(pairwise([EMPTY, *row])):
            slots[place] = slots[place]._replace(
                mark="nothing" if token == EMPTY else "merged" if token == before else ""
            )
        return Pass(Mode.CTC, (Hypothesis(tuple(slots)),), "align")


RECORDERS: dict[type[Decoder], type[Recorder[Any]]] = {
    Sample: SampleRecorder,
    Beam: BeamRecorder,
    TeacherForced: TeacherRecorder,
    DraftVerify: DraftRecorder,
    MaskPredict: MaskPredictRecorder,
    Ctc: CtcRecorder,
}


def recorder_for(decoder: Decoder, end: int, unchanged: Collection[int] = ()) -> Recorder[Decoder]:
    return RECORDERS.get(type(decoder), Recorder)(decoder, end, unchanged)
