"""Threads have to meet after every operation. On a small model, many of them spend longer meeting than working."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

DECODING, TRAINING = 4_000_000, 250_000  # weights that keep one more thread busy, on one input or on a batch


@contextmanager
def at_most(threads: int) -> Iterator[None]:
    if threads >= (before := torch.get_num_threads()):
        yield
        return
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def threads_for(weights: int, each: int) -> int:
    return max(weights // each, 2)
