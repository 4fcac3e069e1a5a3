"""A GPU takes a step sooner than Python can make its batch. Spare cores therefore make the batches ahead."""

import math
import multiprocessing
import pickle
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader

from explorer.model.loss import Batch
from explorer.training.feed import Feed, Prepared

FEWEST_STEPS = 500  # a shorter run is over before the workers have paid for their start
MOST_WORKERS = 8
STRETCH = 16  # steps that a worker makes at a time, at least


def workers_for(feed: Feed, device: torch.device) -> int:
    """Workers are forked, which only Linux does safely. A forked process cannot use a teacher's GPU."""
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    worth_it = device.type == "cuda" and feed.recipe.steps >= FEWEST_STEPS and not feed.teacher
    return min(torch.get_num_threads() // 2, MOST_WORKERS) if can_fork and worth_it else 0


def prepared_from(first: int, feed: Feed, workers: int) -> Iterator[Prepared]:
    """The same batches with any number of workers."""
    steps = feed.recipe.steps
    if not workers:
        yield from map(feed.prepare, range(first, steps))
        return

    def prepare(stretch: range) -> bytes:
        """As bytes, since torch would pass each small tensor through a shared file of its own."""
        return pickle.dumps([([x.numpy() for x in it.batch], *it[1:]) for it in map(feed.prepare, stretch)])

    pool = feed.dataset.pool(feed.recipe.batch_size)
    size = pool * math.ceil(STRETCH / pool)  # whole pools, so that no two workers draw the same one
    stretches: Any = [range(max(at, first), min(at + size, steps)) for at in range(first - first % size, steps, size)]
    options: dict[str, Any] = {"collate_fn": prepare, "multiprocessing_context": "fork", "generator": torch.Generator()}
    for packed in DataLoader(stretches, batch_size=None, num_workers=workers, **options):
        for arrays, *rest in pickle.loads(packed):
            yield Prepared(Batch(*map(torch.from_numpy, arrays)), *rest)
