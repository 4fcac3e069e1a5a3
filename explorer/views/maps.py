"""A trace's attention, as one table of rows for each head. A heatmap is a choice of rows.

An AR row depends only on the tokens read so far, so all passes and hypotheses that share a prefix share its
rows. The table grows with the tokens written, not with the square of the passes. The user's own parts
may let a token see later ones, so with those, each pass has rows of its own.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from explorer.inference.replay import PLACES, Head, Replay, layers_of
from explorer.inference.trace import Trace
from explorer.model.modes import Mode
from explorer.views.axes import SourceAxis
from explorer.views.heads import interest
from explorer.views.nodes import pack, percent
from explorer.views.payloads import HeadTable, Thumbnail

MEAN = -1  # in place of a head: the mean of a layer's heads
FULL = 65535  # a weight of 1, as stored
THUMBNAIL = 32
CELLS = 1 << 17  # measured at a time
T = TypeVar("T")
ENCODER_TABLES: WeakKeyDictionary[Replay, np.ndarray] = WeakKeyDictionary()  # shared by all decoders of one input


def name_of(head: Head) -> str:
    return f"{head.kind}.{head.layer}.{head.head}"


@dataclass(eq=False)
class Maps:
    trace: Trace
    places: dict[tuple[object, ...], int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.config, self.axis = self.trace.replay.network.config, SourceAxis(self.trace.source)
        self.shares_rows, self.leaks = self.trace.replay.trusts_masks, False
        sheets = [(step.mode, hypothesis.read) for step in self.trace.steps for hypothesis in step.hypotheses]
        sheets.sort(key=lambda sheet: -len(sheet[1]))  # the longest first: their prefixes come for free
        width, decoder, cross = len(sheets[0][1]), [], []
        self.reads: list[tuple[Mode, tuple[int, ...]]] = []  # as few as hold every row
        for mode, read in sheets:
            if self.keys(mode, read)[-1] in self.places:
                continue
            new = [place for place, key in enumerate(self.keys(mode, read)) if key not in self.places]
            self.places |= {key: len(self.places) + index for index, key in enumerate(self.keys(mode, read)[new[0] :])}
            self.reads.append((mode, read))
            found = self.trace.replay.decoder_attention(read, mode)
            if mode is Mode.AR and not self.shares_rows:
                self.leaks |= bool(np.triu(found["decoder"], 1).any())
            decoder.append(stored(np.pad(found["decoder"][:, :, new], [(0, 0)] * 3 + [(0, width - len(read))])))
            cross.append(stored(self.axis.pool_keys(found["cross"][:, :, new])))
        self.tables = {"decoder": np.concatenate(decoder, axis=2), "cross": np.concatenate(cross, axis=2)}

    def keys(self, mode: Mode, read: tuple[int, ...]) -> list[tuple[object, ...]]:
        shared = mode is Mode.AR and self.shares_rows
        return [read[: place + 1] if shared else (mode, read, place) for place in range(len(read))]

    def is_masked(self, mode: Mode) -> bool:
        """Whether no weight lies above the diagonal, which can then be drawn as hidden."""
        return mode is Mode.AR and not self.leaks

    def rows(self, mode: Mode, read: tuple[int, ...]) -> list[int]:
        return [self.places[key] for key in self.keys(mode, read)]

    @cached_property
    def encoder(self) -> np.ndarray:
        replay, axis = self.trace.replay, self.axis
        if replay not in ENCODER_TABLES:
            layers = (
                replay.encoder_weights(layer, rows=slice(axis.real)) for layer in range(self.config.encoder_layers)
            )
            ENCODER_TABLES[replay] = np.stack(
                [stored(axis.pool_queries(axis.pool_keys(weights))) for weights in layers]
            )
        return ENCODER_TABLES[replay]

    def heads(self, kinds: tuple[str, ...] = tuple(PLACES), means: bool = True) -> list[Head]:
        numbers = [*range(self.config.heads), *[MEAN] * means]
        return [
            Head(kind, layer, head)
            for kind in kinds
            for layer in range(layers_of(kind, self.config))
            for head in numbers
        ]

    def table(self, head: Head) -> np.ndarray:
        """[row, key], as stored."""
        layer = (self.encoder if head.kind == "encoder" else self.tables[head.kind])[head.layer]
        return np.asarray(layer.mean(axis=0).round() if head.head == MEAN else layer[head.head])

    def sheet(self, head: Head, step: int | None = None, hypothesis: int | None = None) -> np.ndarray:
        """The weights [query, key] of one heatmap; by default, of the final output."""
        return np.asarray(self.sheets([head], step, hypothesis)[0])

    def sheets(self, heads: list[Head], step: int | None = None, hypothesis: int | None = None) -> np.ndarray:
        """[head, query, key], for several heads of one kind."""
        tables, kind = np.stack([self.table(head) for head in heads]), heads[0].kind
        if kind == "encoder":
            return np.asarray(tables / FULL)
        mode, slots = self.trace.pick(step, hypothesis)
        weights = tables[:, self.rows(mode, tuple(slot.read for slot in slots))] / FULL
        return np.asarray(weights[..., : len(slots)] if kind == "decoder" else weights)

    def measure(self, heads: list[Head], of: Callable[[np.ndarray], Iterable[T]]) -> list[T]:
        """One result for each head, from the final output's sheets. As many go together as take little room."""
        count = max(CELLS // self.table(heads[0]).size, 1)
        return [found for at in range(0, len(heads), count) for found in of(self.sheets(heads[at : at + count]))]

    def most_telling(self, kind: str) -> Head:
        heads = [head for head in self.trace.replay.aligned if head.kind == kind] or self.heads((kind,), means=False)
        heads = [head for head in heads if head not in self.trace.replay.off] or heads
        return heads[int(np.argmax(self.measure(heads, partial(interest, kind=kind))))]

    def size(self) -> int:
        """Bytes, were every head sent."""
        return int(
            (self.encoder.nbytes + sum(table.nbytes for table in self.tables.values())) * (1 + 1 / self.config.heads)
        )

    def send(self, head: Head) -> HeadTable:
        table = self.table(head)
        sent = HeadTable(data=pack(table, "<u2"), keys=table.shape[1], top=self.top(head))
        if head.kind == "cross":
            sent["peaks"] = table[:, : -1 if self.axis.padded else None].argmax(axis=1).tolist()
            if self.axis.padded:
                sent["padding"] = [percent(weight / FULL) for weight in table[:, -1].tolist()]
            if self.trace.source.clip:
                sent["spans"] = [self.axis.span(row.astype(float)) for row in table]
        return sent

    def top(self, head: Head) -> float:
        """The top of the colour scale. Over sound, weight spreads over many positions, so the scale is stretched."""
        if not self.trace.source.clip or head.kind == "decoder":
            return 1.0
        strongest = int(self.table(head)[:, : -1 if self.axis.padded else None].max())
        return max(math.ceil(100 * strongest / FULL), 1) / 100

    def thumbnail(self, head: Head, step: int, hypothesis: int) -> Thumbnail:
        """Shrunk by taking maxima, so that a thin bright line survives."""
        weights = self.sheet(head, step, hypothesis)
        if head.kind != "encoder" and self.trace.steps[step].mode is Mode.AR:
            later = max(self.tables["decoder"].shape[-1] - len(weights), 0)  # rows that are still to come
            if head.kind == "decoder":
                weights = np.pad(weights, [(0, 0), (0, later)])
            if head.kind == "decoder" and not self.leaks:
                weights[np.triu_indices(len(weights), 1, weights.shape[1])] = np.nan
            weights = np.pad(weights, [(0, later), (0, 0)], constant_values=-np.inf)
        for axis, size in enumerate(weights.shape):
            weights = np.fmax.reduceat(weights, np.arange(0, size, math.ceil(size / THUMBNAIL)), axis=axis)
        return {"data": pack(weights, "<f4"), "keys": weights.shape[1], "top": self.top(head)}


def stored(weights: np.ndarray) -> np.ndarray:
    return np.asarray((weights * FULL).round().clip(0, FULL).astype(np.uint16))
