"""The axes of a heatmap: tokens, or seconds for sound."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.data.processor import Source
from explorer.messages import Voice
from explorer.views.nodes import pack
from explorer.views.payloads import Axis, Heatmap, Spectrogram

MOST_COLUMNS = 128  # of sound; beyond that, neighbouring positions are pooled
MOST_PRINTED = 16  # rows and columns of a matrix whose cells show their numbers
PADDING_SHARE = 0.07  # of the axis, for the one column that stands for all the padding


def time_ticks(seconds: float, scale: float = 1.0) -> list[tuple[float, str]]:
    step = next(step for step in (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10) if seconds / step <= 5)
    marks = [index * step for index in range(max(int(seconds / step - 0.9), 0) + 1)]
    return [(scale * mark / seconds, f"{mark:g}") for mark in marks] + [(scale, f"{seconds:.2f} s")]


@dataclass(frozen=True)
class SourceAxis:
    """How the encoder's positions map to columns."""

    source: Source

    @cached_property
    def real(self) -> int:
        return self.source.filled

    @property
    def group(self) -> int:
        return math.ceil(self.real / MOST_COLUMNS) if self.source.clip else 1

    @property
    def padded(self) -> bool:
        return self.real < len(self.source)

    @cached_property
    def starts(self) -> list[int]:
        """Each column's first position."""
        return [*range(0, self.real, self.group), *[self.real] * self.padded]

    @cached_property
    def seconds(self) -> list[float]:
        """The columns' edges, for sound."""
        assert self.source.clip
        edges = self.source.clip.edges
        return [*edges[: -1 : self.group], edges[-1]]

    def positions(self, column: int) -> range:
        return range(self.starts[column], [*self.starts, len(self.source)][column + 1])

    def pool_keys(self, weights: np.ndarray) -> np.ndarray:
        """Summed, so that a row still adds up to 1."""
        return weights if len(self.starts) == weights.shape[-1] else np.add.reduceat(weights, self.starts, axis=-1)

    def pool_queries(self, weights: np.ndarray) -> np.ndarray:
        """Averaged, for the same reason."""
        starts = np.arange(0, self.real, self.group)
        return np.asarray(np.add.reduceat(weights, starts, axis=-2) / np.diff([*starts, self.real])[:, None])

    def labels(self, say: Voice) -> list[str]:
        if self.source.tokens:
            return self.source.tokens.labels
        middles = np.convolve(self.seconds, [0.5, 0.5], mode="valid")
        return [f"{middle:.2f} s" for middle in middles] + [say("axis.padding")] * self.padded

    def describe(self, say: Voice, keys: bool = True) -> Axis:
        """`edges` and `ticks` are shares of the axis. As queries, the padding is left out."""
        labels, clip = self.labels(say), self.source.clip
        if clip is None:
            return {"labels": labels, "tokens": "source"}
        padded = self.padded and keys
        scale = 1 - PADDING_SHARE * padded
        edges = [round(scale * edge / clip.seconds, 5) for edge in self.seconds] + [1.0] * padded
        axis = Axis(labels=labels[: len(edges) - 1], edges=edges, ticks=time_ticks(clip.seconds, scale))
        if padded:
            axis["extra"] = say("axis.padding")
        return axis

    def span(self, row: np.ndarray) -> tuple[float, float]:
        """The shortest stretch of sound, in seconds, with 70% of a row's weight; widened so that it can be heard."""
        assert self.source.clip
        totals = np.concatenate([[0], np.cumsum(row[: len(self.seconds) - 1])])
        stops = np.searchsorted(totals, totals[:-1] + 0.7 * totals[-1])
        start = int(np.where(stops < len(totals), stops - np.arange(len(stops)), len(totals)).argmin())
        first, last = self.seconds[start], self.seconds[min(stops[start], len(totals) - 1)]
        room = max(0.4 - (last - first), 0.1) / 2
        return round(max(first - room, 0), 3), round(min(last + room, self.source.clip.seconds), 3)

    def spectrogram(self) -> Spectrogram | None:
        """Low pitches at the bottom, over the share of the axis that is not padding."""
        if self.source.clip is None:
            return None
        frames = self.source.clip.spectrogram.numpy()
        frames = np.maximum.reduceat(frames, np.arange(0, len(frames), math.ceil(len(frames) / 600)))
        image = ((frames - frames.min()) / max(np.ptp(frames), 1e-6)).T[::-1]
        share = 1 - PADDING_SHARE * self.padded
        return {"width": image.shape[1], "data": pack(255 * image**1.5, "u1"), "share": share}


def numbered(count: int) -> Axis:
    return {"labels": [str(index + 1) for index in range(count)], "numbered": True}


def matrix(values: Any, rows: list[str], columns: list[str] | Axis, top: float | None = None) -> Heatmap:
    """A heatmap of any numbers. Without `top` its scale is symmetric around 0. NaN is drawn as masked."""
    values = np.asarray(values, dtype=np.float32)
    top = top or float(f"{max(np.nanmax(np.abs(values)), 1e-6):.2g}")
    axis = Axis(labels=columns) if isinstance(columns, list) else columns
    printed = values.shape[1] <= MOST_PRINTED and values.shape[0] <= MOST_PRINTED
    return {"rows": {"labels": rows}, "columns": axis, "data": pack(values, "<f4"), "top": top, "printed": printed}
