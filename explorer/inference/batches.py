"""Many sources at once: which go together, how their decoders share each pass, and on which cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import torch
from greenlet import getcurrent, greenlet

from explorer.data.processor import Source
from explorer.decoding.decoder import Decoder
from explorer.inference.runner import Question, Runner
from explorer.inference.session import Session
from explorer.inference.trace import Output

T = TypeVar("T")
Sources = dict[int, Source]  # by their place among the caller's inputs
POSITIONS = 2816  # of the sources in one batch, counting a source once for each output that is kept in the running
MOST_WORKERS = 4  # each holds a batch in memory


def batches(sources: Sequence[Source], first: int, breadth: int, pads: bool) -> Iterator[Sources]:
    """Sources of like length go together, which saves padding."""
    waiting, start = sorted(enumerate(sources, start=first), key=lambda entry: -len(entry[1].values)), 0
    while start < len(waiting):
        size = max(POSITIONS // len(waiting[start][1]) // breadth, 1)
        batch = waiting[start : start + size]
        batch = batch if pads else [entry for entry in batch if len(entry[1].values) == len(batch[0][1].values)]
        yield dict(batch)
        start += len(batch)


def decode_together(decoder: Decoder, sessions: list[Session], runner: Runner) -> list[Output]:
    """A decoder is written for one source. Each source gets its own run of it, which pauses whenever it asks.

    When all have asked, one pass of the network answers them, and they go on. A greenlet is a function that can pause.
    """
    if len(sessions) == 1:
        return [sessions[0].decode_with(decoder)]
    for session in sessions:
        session.ask = getcurrent().switch
    runs = [greenlet(partial(session.decode_with, decoder)) for session in sessions]
    states: list[Question | Output] = [run.switch() for run in runs]
    waiting = [state for state in states if isinstance(state, Question)]
    while waiting:
        asked = [question for question in waiting if question.mode is waiting[0].mode]
        if not runner.trusts_masks:
            asked = [question for question in asked if question.width == asked[0].width]
        for question, answer in zip(asked, runner.answer(asked), strict=True):
            states[question.source] = runs[question.source].switch(answer)
        waiting = [state for question in waiting if isinstance(state := states[question.source], Question)]
    return [state for state in states if isinstance(state, Output)]


def side_by_side(work: Callable[[Sources], T], all_batches: list[Sources]) -> list[T]:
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
