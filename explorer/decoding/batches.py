"""Many sources at once: which go together, and on which cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from explorer.data.codec import Source

T = TypeVar("T")
Batch = dict[int, Source]  # by their place among the caller's inputs
POSITIONS = 2048  # of the sources in one batch
MOST_WORKERS = 4  # each holds a batch in memory


def batches(sources: Sequence[Source], first: int) -> Iterator[Batch]:
    """Sources of like length go together, which saves padding."""
    waiting, start = sorted(enumerate(sources, start=first), key=lambda entry: -len(entry[1])), 0
    while start < len(waiting):
        size = max(POSITIONS // len(waiting[start][1]), 1)
        yield dict(waiting[start : start + size])
        start += size


def side_by_side(work: Callable[[Batch], T], all_batches: list[Batch]) -> list[T]:
    """A small model's operations are too short to share among cores, so the cores share out the batches instead."""
    threads = torch.get_num_threads()
    workers = min(threads, len(all_batches) // 2, MOST_WORKERS)
    if workers < 2:
        return list(map(work, all_batches))
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,)) as pool:
            return list(pool.map(work, all_batches))
    finally:
        torch.set_num_threads(threads)  # the last call sets what new threads begin with
