"""ZeroGPU is a bonus. Every run begins on the CPU, borrows the GPU if that is worth it, and goes on without if not.

Hugging Face bills the visitor whose Gradio event asks for the GPU, and that event's token soon expires. So for each
slice the run shows a ticket, the visitor's page sends it back as a real event, and the slice runs within that event.
"""

import logging
import math
import os
import queue
import secrets
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from explorer.tasks.base import Dataset
from explorer.ui.queue import worker
from explorer.ui.queue.backends import WorkerProcess
from explorer.ui.store.records import Report

log = logging.getLogger(__name__)
TRIAL_SECONDS = 3  # on the CPU, to learn how long the run would take there
QUICK_SECONDS = 30  # a run with no more left stays on the CPU
SPEED_UP = 3  # that is expected of the GPU, until it has been measured
SLICE_SECONDS, SPARE_SECONDS = 25, 12  # of training in one call, at most; and for starting, scoring and saving
TICKET_SECONDS = 8  # if no page has sent the ticket back by then, nobody is watching


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def train_a_slice(order: dict[str, Any], dataset: Dataset | None) -> Iterator[Report]:
    yield from worker.guarded(worker.train(order, lambda report: None, dataset))


def seconds_asked(order: dict[str, Any], dataset: Dataset | None) -> int:
    return int(order["pause_after"] + SPARE_SECONDS)


class ZeroGpu(WorkerProcess):
    """Made before the app starts, because ZeroGPU looks for its `spaces.GPU` function then."""

    def __init__(self) -> None:
        import spaces

        super().__init__()
        self.slice = spaces.GPU(duration=seconds_asked)(train_a_slice)
        self.tickets: dict[str, tuple[tuple[Any, ...], queue.Queue[Report | None]]] = {}

    def run(self, order: dict[str, Any]) -> Iterator[Report]:
        on_cpu = order | {"device": "cpu"}
        left = yield from until_paused(super().run(on_cpu | {"pause_after": TRIAL_SECONDS}))
        stop = Path(order["folder"], worker.STOP)
        if left is not None and left > QUICK_SECONDS and not stop.exists():
            left, dataset = left / SPEED_UP, worker.prepared_data(order)
            while left and not stop.exists():
                seconds = min(math.ceil(left), SLICE_SECONDS)
                left = yield from until_paused(self.on_gpu(order | {"pause_after": seconds}, dataset))
            if left == 0:
                yield {"without_gpu": True}
        if left is not None:
            yield from super().run(on_cpu)

    def on_gpu(self, *arguments: Any) -> Iterator[Report]:
        ticket, reports = secrets.token_hex(16), queue.Queue[Report | None]()
        self.tickets[ticket] = arguments, reports
        yield {"ticket": ticket}
        try:
            reports.get(timeout=TICKET_SECONDS)  # says only that the event has come
        except queue.Empty:
            if self.tickets.pop(ticket, None):
                yield {"ticket": None}
                return
        yield {"ticket": None}
        yield from iter(reports.get, None)

    def lend(self, ticket: str) -> None:
        """Called by a Gradio event. A ticket is good once."""
        if not (found := self.tickets.pop(ticket, None)):
            return
        arguments, reports = found
        reports.put({})
        try:
            for report in self.slice(*arguments):
                if report.get("status") != "failed":  # on the CPU it may well work
                    reports.put(report)
        except Exception as refusal:  # the quota is used up, no GPU is free, or the call was cut short
            log.info("ZeroGPU did not finish a slice: %s", refusal)
        finally:
            reports.put(None)


def until_paused(reports: Iterator[Report]) -> Generator[Report, None, float | None]:
    """Gives the seconds that the run has left: None if it has ended, and 0 if this stretch did not come to its end."""
    left, status = 0.0, ""
    for report in reports:
        left, status = report.get("progress", {}).get("seconds_left", left), report.get("status", status)
        yield {name: value for name, value in report.items() if (name, status) != ("status", "running")}
    return {"": 0, "running": max(left, 0.1)}.get(status)
