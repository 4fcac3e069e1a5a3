"""One lane's passes, ready to be flipped through. Slots that passes share are sent once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from explorer.data.tokenizers import BLANK
from explorer.inference.trace import Choice, Hypothesis, Pass, Slot, Trace
from explorer.messages import Voice
from explorer.model.modes import Mode
from explorer.settings import settings_of
from explorer.views.captions import pass_caption, slot_caption, status
from explorer.views.maps import Maps
from explorer.views.nodes import Node, h, percent
from explorer.views.payloads import Bar, Frame, HypothesisView, SlotView

TREE_COLUMN, TREE_ROW, TREE_NODE = 122, 25, 104  # pixels


def most_telling(slots: Sequence[Slot]) -> int:
    """The slot that a pass over all of them opens on."""
    marked = [at for mark in ("blanked", "changed", "rejected") for at, slot in enumerate(slots) if slot.mark == mark]
    fresh = [at for at, slot in enumerate(slots) if slot.mark not in ("kept", "unchanged", "pinned", "nothing")]
    return [*marked, *fresh, 0][0]


@dataclass
class Frames:
    maps: Maps
    lane: int
    say: Voice
    slots: list[SlotView] = field(default_factory=list)
    known: dict[Hashable, int] = field(default_factory=dict)  # a slot's key -> its place in `slots`

    @property
    def trace(self) -> Trace:
        return self.maps.trace

    @cached_property
    def longest(self) -> int:
        return max(len(it.slots) for step in self.trace.steps if not step.all_at_once for it in step.hypotheses)

    def keys(self, step: Pass, hypothesis: Hypothesis) -> list[Hashable]:
        """Where passes do not share their attention rows, a slot is sent once for each of its rows."""
        if self.maps.shares_rows:
            return list(map(id, hypothesis.slots))
        return list(zip(map(id, hypothesis.slots), self.maps.rows(step.mode, hypothesis.read), strict=True))

    def build(self) -> list[Frame]:
        # Last pass first: a token that is half a character is labelled where its other half is known.
        return [self.frame(index) for index in reversed(range(self.trace.passes))][::-1]

    def frame(self, index: int) -> Frame:
        trace, step = self.trace, self.trace.steps[index]
        together, options = step.all_at_once, settings_of(type(trace.decoder))
        best = max(range(len(step.hypotheses)), key=lambda place: step.hypotheses[place].score or 0)
        scored = step.hypotheses[0].score is not None
        winner = (trace.output.winner[0] % trace.passes, trace.output.winner[1])
        return {
            "hypotheses": [self.hypothesis(index, place) for place in range(len(step.hypotheses))],
            "shown": winner if index + 1 == trace.passes else (index, best),
            "status": status(trace, index, self.say),
            "causal": self.maps.is_masked(step.mode),
            "room": 0 if together else self.longest,  # empty places for the tokens to come
            "together": together,
            "edit": "pin" if "edits" in options else "prefix" if "prefix" in options and step.mode is Mode.AR else None,
            "expected": self.say("lane.draft" if step.role == "check" else "lane.answer"),
            "branches": self.branches(index, winner) if step.role == "branch" else [],
            "candidates": self.candidates(index, best)
            if together and scored
            else self.outputs(index)
            if not scored
            else [],
        }

    def hypothesis(self, index: int, place: int) -> HypothesisView:
        step = self.trace.steps[index]
        slots = step.hypotheses[place].slots
        keys = self.keys(step, step.hypotheses[place])
        if not all(map(self.known.__contains__, keys)):
            self.add_slots(step, step.hypotheses[place])
        return {
            "slots": [self.known[key] for key in keys],
            "focus": most_telling(slots) if step.all_at_once else len(slots) - 1,
            "caption": pass_caption(self.trace, index, place, self.say),
        }

    def add_slots(self, step: Pass, hypothesis: Hypothesis) -> None:
        tokenizer, slots = self.trace.tokenizer, hypothesis.slots
        read = self.trace.read_labels(step.mode, hypothesis.read)
        written = self.trace.written_labels(step.mode, [slot.written for slot in slots])
        # Digits repeat in right answers too. Only a forced length makes that a sign of a fault.
        forced = getattr(self.trace.decoder, "length", None) not in (None, self.trace.likeliest_length)
        watched = (forced or not tokenizer.closed) and step.role != "align"
        rows, keys = self.maps.rows(step.mode, hypothesis.read), self.keys(step, hypothesis)
        for at, (slot, row, key) in enumerate(zip(slots, rows, keys, strict=True)):
            if key in self.known:
                continue
            self.known[key] = len(self.slots)
            self.slots.append(
                {
                    "read": read[at],
                    "written": written[at],
                    "label": f"{read[at]} → {written[at]}",
                    "token": slot.written,
                    "shade": round(slot.probability, 3),
                    "mark": slot.mark,
                    "blank": step.mode not in (Mode.AR, Mode.CTC) and slot.read == BLANK,
                    "repeat": watched and at > 0 and slot.written == slots[at - 1].written != tokenizer.end,
                    "expected": tokenizer.label(slot.expected.token) if slot.expected else None,
                    "loss": None if slot.loss is None else f"{abs(slot.loss):.2f}",
                    "row": row,
                    "bars": self.bars(step.mode, slot, written[at]),
                    "caption": slot_caption(self.trace, step, slot, read[: at + 1], written[at], self.say),
                }
            )

    def bars(self, mode: Mode, slot: Slot, written: str) -> list[Bar]:
        """The three likeliest tokens, and those written or expected if they are not among them."""
        sampled = any(choice.reshaped is not None for choice in slot.alternatives)
        shown = {c.token: c for at, c in enumerate(slot.alternatives) if at < 3 + sampled or c.token == slot.written}
        if slot.mark == "forced" or self.trace.tokenizer.rules:
            shown.setdefault(slot.written, Choice(slot.written, slot.probability))
        shown |= {slot.expected.token: slot.expected} if slot.expected else {}
        bars = []
        for token, (_, share, reshaped) in shown.items():
            label = written if token == slot.written else self.trace.written_labels(mode, [token])[0]
            bar = Bar(token=token, label=label, share=round(share, 4), second=None, text=percent(share))
            if reshaped is not None:
                bar |= {"second": round(reshaped, 4), "text": f"{percent(share)} → {percent(reshaped)}"}
            elif slot.expected and slot.loss is not None:  # against the one-hot answer
                wanted = int(token == slot.expected.token)
                bar |= {"second": wanted, "text": self.say("bar.wanted", chance=percent(share), wanted=percent(wanted))}
            bars.append(bar)
        return bars

    def pick(self, selector: str, index: int, place: int, *children: Any, **attributes: Any) -> Node:
        chosen = {f"picks.{self.lane}": {"frame": index, "hypothesis": place}, "lane": self.lane}
        return h(selector, *children, set=chosen, data_pick=f"{index}.{place}", **attributes)

    def branches(self, index: int, winner: tuple[int, int]) -> list[Node]:
        """This pass's column of the beam's tree."""
        nodes, left = [], index * TREE_COLUMN
        for place, hypothesis in enumerate(self.trace.steps[index].hypotheses):
            last = self.known[self.keys(self.trace.steps[index], hypothesis)[-1]]
            label, top = self.slots[last]["written"], place * TREE_ROW
            if hypothesis.parent is not None:
                start, middle = hypothesis.parent * TREE_ROW + 11, left - (TREE_COLUMN - TREE_NODE) / 2
                path = (
                    f"M{left - TREE_COLUMN + TREE_NODE} {start}C{middle} {start} {middle} {top + 11} {left} {top + 11}"
                )
                nodes.append(h("svg", h(f"path.{hypothesis.status}", d=path), aria_hidden="true"))
            nodes.append(
                self.pick(
                    f"button.branch.{hypothesis.status}.{'winner' * ((index, place) == winner)}",
                    index,
                    place,
                    h("span", label),
                    h("small", f"{hypothesis.score:.2f}"),
                    style=f"left:{left}px;top:{top}px;width:{TREE_NODE}px",
                    title=pass_caption(self.trace, index, place, self.say),
                )
            )
        return nodes

    def outputs(self, index: int) -> list[Node]:
        """A decoder of the user's may ask about several outputs in one pass."""
        hypotheses, labels = self.trace.steps[index].hypotheses, self.trace.tokenizer.labels
        buttons = (
            self.pick("button.small", index, place, " ".join(labels([slot.written for slot in it.slots])))
            for place, it in enumerate(hypotheses)
        )
        return [h("span.side", self.say("lane.candidates")), h("div.wraps", buttons)] if len(hypotheses) > 1 else []

    def candidates(self, index: int, best: int) -> list[Node]:
        buttons = (
            self.pick(
                f"button.small.{'winner' * (place == best)}",
                index,
                place,
                self.say("lane.candidate", length=len(it.slots), score=it.score),
            )
            for place, it in enumerate(self.trace.steps[index].hypotheses)
        )
        return [
            h("span.side", self.say("lane.candidates")),
            h("div.wraps", buttons, title=self.say("lane.candidates.hint")),
        ]
