"""Drives a run from start to end, for the API and the command line."""

import time
from collections.abc import Callable
from pathlib import Path

import torch

from explorer.data.download import OnDownload
from explorer.storage.checkpoint import Checkpoint
from explorer.tasks import find_task
from explorer.tasks.base import Request
from explorer.training.plan import Plan
from explorer.training.resume import resume_run, save_run, unfinished
from explorer.training.trainer import Progress, Run

SAVE_SECONDS = 30.0


def start(plan: Plan, device: torch.device, out: Path | None, on_download: OnDownload) -> Run:
    """A new run, or the unfinished one in `out`."""
    plan, saved = unfinished(plan, out) if out else (plan, None)
    dataset = find_task(plan.task).load(Request(plan.data, plan.options, on_download))
    return resume_run(plan, dataset, device, saved, out) if saved and out else Run(plan, dataset, device)


def drive(run: Run, out: Path | None, should_stop: Callable[[Progress], bool | None]) -> Checkpoint:
    """Trains until the end, or until `should_stop` says so. With `out`, saves on the way."""
    out = out if run.rank == 0 else None
    first, saved_at = run.step == 0, time.monotonic()
    for progress in run.train():
        if should_stop(progress) and run.status == "running":
            run.status = "stopped"
        elif out and time.monotonic() - saved_at > SAVE_SECONDS:
            save_run(run, run.checkpoint(), out, first, resumable=True)
            first, saved_at = False, time.monotonic()
    checkpoint = run.checkpoint(scored=run.rank == 0)
    if out:
        save_run(run, checkpoint, out, first, resumable=run.status == "stopped")
    return checkpoint
