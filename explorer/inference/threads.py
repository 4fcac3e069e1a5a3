"""Threads have to meet after every operation. On a small model, many of them spend longer meeting than working."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

FEW = 2
WORK_FOR_A_THREAD = 8_000_000  # in training: weights times the rows of a batch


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


def threads_for_training(weights: int, batch_size: int) -> int:
    return max(weights * batch_size // WORK_FOR_A_THREAD, FEW)
