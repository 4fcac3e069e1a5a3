"""Attribution beside cross-attention, and patching, as page content."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis.attribution import Attribution
from explorer.analysis.patching import Patching
from explorer.inference.replay import Head
from explorer.messages import Voice
from explorer.views.axes import matrix
from explorer.views.maps import MEAN, Maps
from explorer.views.nodes import Node, h, percent
from explorer.views.plots import figure_card

NOTICEABLE = 0.1  # in a log-probability. The colours are not stretched beyond it, so that noise stays pale.
SWAPPED = 0.5  # of the way from the first input's probability to the second's
ROW, MOST_HEIGHT = 24, 440  # pixels


@dataclass(frozen=True)
class Subject:
    """The slot in view."""

    maps: Maps
    step: int
    hypothesis: int
    slot: int
    say: Voice

    @cached_property
    def written(self) -> list[str]:
        mode, slots = self.maps.trace.pick(self.step, self.hypothesis)
        return self.maps.trace.written_labels(mode, [slot.written for slot in slots])

    def column_name(self, row: np.ndarray) -> str:
        """Of the row's highest cell. Several tokens may be alike, so one that is has its place beside it."""
        labels, column = self.maps.axis.labels(self.say), int(row.argmax())
        key = "why.column_at" if labels.count(labels[column]) > 1 else "why.column"
        return self.say(key, label=labels[column], number=column + 1)

    def over_source(
        self, title: str, values: np.ndarray, rows: list[str], top: float, *below: Any, **more: Any
    ) -> Node:
        axis = self.maps.axis
        spec = matrix(values, rows, axis.describe(self.say), top) | {"spectrogram": axis.spectrogram()} | more
        return figure_card(title, self.say, below, heatmap=spec, height=height_for(rows, axis.labels(self.say), self))


def height_for(rows: list[str], columns: list[str], subject: Subject) -> int:
    """With room for the columns' labels, which may have to be slanted, or for the spectrogram."""
    labels = 90 if subject.maps.trace.source.clip else min(22 + 6 * max(map(len, columns)), 80)
    return min(ROW * len(rows) + labels + 8, MOST_HEIGHT)


def beside_attention(subject: Subject, head: Head, method: str, found: Attribution, slots: list[int]) -> list[Node]:
    """`found` has a row for each of the `slots`."""
    say, maps, focus = subject.say, subject.maps, slots.index(subject.slot)
    weights, values = maps.sheet(head, subject.step, subject.hypothesis)[slots], maps.axis.pool_keys(found.values)
    if method == "occlusion":  # each position of a window has the whole window's fall
        values = values / maps.axis.pool_keys(np.ones(found.values.shape[1]))
    least = 1e-9 if method == "gradient-x-input" else NOTICEABLE
    top, rows = float(f"{max(abs(values).max(), least):.2g}"), [subject.written[slot] for slot in slots]
    marked = {"focus": focus} if len(slots) > 1 else {}
    which = say("player.mean") if head.head == MEAN else say("player.head", number=head.head + 1)
    looks = say("why.looks", layer=say("player.layer", number=head.layer + 1), head=which)
    legend = h("small.signed", say("why.against", top=top), h("span.ramp"), say("why.for", top=top))
    cards = (
        subject.over_source(looks, weights, rows, maps.top(head), **marked),
        subject.over_source(say("why.counts", method=say(f"why.{method}")), values, rows, top, legend, **marked),
    )
    summary = [say("why.looks_most", column=subject.column_name(weights[focus])), " "]
    if values[focus].max() >= NOTICEABLE:
        summary.append(say("why.counts_most", column=subject.column_name(values[focus])))
    else:
        summary.append(say("why.flat" if method == "gradient-x-input" else "why.nothing_counts"))
    if found.change is not None:
        both = {"total": found.values[focus].sum(), "change": found.change[focus]}
        sums = {name: round(float(x), 2) + 0.0 for name, x in both.items()}  # never "-0.00"
        summary += [" ", say("why.not_adding_up" if found.is_off[focus] else "why.adds_up", **sums)]
    return [h("p", summary, role="status"), h("div.grid.two" if len(slots) > 1 else "div.why", cards)]


def swaps(subject: Subject, found: Patching) -> list[Node]:
    say, trace = subject.say, subject.maps.trace
    layers = [say("player.layer", number=layer + 1) for layer in range(max(len(found.encoder), len(found.decoder)))]
    mode, slots = trace.pick(subject.step, subject.hypothesis)
    read = trace.read_labels(mode, [slot.read for slot in slots])[: found.decoder.shape[1]]
    early, late = [say("why.input"), *layers[: len(found.encoder) - 1]], layers[: len(found.decoder)]
    names = {"token": found.token, "other": found.other}
    summary = [say("why.would_write", **names, before=percent(found.before), after=percent(found.after)), " "]
    swapping = np.flatnonzero(found.encoder.max(axis=1) >= found.before + SWAPPED * (found.after - found.before))
    if len(swapping) and swapping[-1] and found.after > found.before:
        column = subject.column_name(found.encoder[swapping[-1]])
        summary.append(say("why.carried", layer=int(swapping[-1]), column=column))
    else:
        summary.append(say("why.spread"))
    spec = matrix(found.decoder, late, read, 1.0)
    return [
        h("p", summary, role="status"),
        h(
            "div.why",
            subject.over_source(say("why.in_encoder", **names), found.encoder, early, 1.0),
            figure_card(say("why.in_decoder", **names), say, heatmap=spec, height=height_for(late, read, subject)),
        ),
    ]
