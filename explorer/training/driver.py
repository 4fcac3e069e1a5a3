"""Drives a run from start to end, and sees to it that its model is kept whatever happens."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import torch

from explorer.data.download import OnDownload
from explorer.messages import ExplorerError, Message
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.destination import check_free, locked, rescue, write_files
from explorer.storage.folder import CONFIG, RESUME, read_checkpoint
from explorer.tasks import find_task
from explorer.tasks.base import Dataset
from explorer.training.devices import place_in_group
from explorer.training.plan import Plan
from explorer.training.resume import files_of, resume_run
from explorer.training.trainer import Progress, Run

SAVE_SECONDS = 30.0


def start(
    plan: Plan, device: torch.device, out: Path | None, on_download: OnDownload, data: Dataset | None = None
) -> Run:
    """A new run, or the unfinished one in `out`. Whoever has read that one's data already passes it."""
    if out and (out / RESUME).exists() and (out / CONFIG).exists():
        return resume_run(plan, read_checkpoint(out), out, device, on_download, data)
    if plan.recipe.freeze_encoder and not plan.init:
        raise ExplorerError("error.freeze_needs_init")
    if out and out.exists():
        check_free(out)
    return Run(plan, find_task(plan.task).load(plan.request(on_download)), device)


@dataclass
class Keeper:
    """Saves a run in its folder or, if that fails, somewhere else."""

    out: Path | None
    folder: Path | None = None  # where the model was last saved
    note: Message | None = None  # why that is not `out`
    written: bytes | None = field(init=False)

    def __post_init__(self) -> None:
        self.written = self.described()

    def described(self) -> bytes | None:
        return (self.out / CONFIG).read_bytes() if self.out and (self.out / CONFIG).is_file() else None

    def save(self, run: Run, checkpoint: Checkpoint) -> None:
        files, problem = files_of(run, checkpoint, resumable=run.status in ("running", "stopped")), None
        try:
            if self.out and self.described() not in (None, self.written):  # someone has put another model there
                raise ExplorerError("error.out_taken", folder=str(self.out))
            if self.out:
                write_files(files, self.out, same_run=True)
                self.folder, self.note, self.written = self.out, None, files[CONFIG]
                return
        except ExplorerError as error:
            problem = error.message
        try:
            if self.folder in (None, self.out):
                self.folder = rescue(files, run.plan.task)
            elif self.folder:
                write_files(files, self.folder, same_run=True)
        except ExplorerError:
            self.folder = rescue(files, run.plan.task)
        key = "note.not_saved" if self.folder is None else "note.rescued" if problem else "note.kept"
        self.note = Message(key, {"problem": problem or "", "folder": str(self.folder)})


@contextmanager
def destination(out: Path | None) -> Iterator[Keeper]:
    """Locks the folder for the time of a run. Of several processes, only the first writes."""
    with locked(out) if out and place_in_group()[0] == 0 else nullcontext():
        yield Keeper(out)


@contextmanager
def deferring_interrupts(run: Run) -> Iterator[None]:
    """Ctrl+C ends the step first, so that what is saved is whole. A second one does not wait."""
    if run.processes > 1 or threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.getsignal(signal.SIGINT) or signal.default_int_handler

    def note(*_: object) -> None:
        run.interrupted = True
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def drive(run: Run, keeper: Keeper, should_stop: Callable[[Progress], bool | None]) -> Checkpoint:
    """Trains until the end, or until `should_stop` says so. A run that is cut short is saved even without a folder.

    One that is cut short in mid-step keeps its last save instead, if it has one.
    """
    saves, saved_at = run.rank == 0, time.monotonic()
    try:
        with deferring_interrupts(run):
            for progress in run.train():
                if (should_stop(progress) or run.interrupted) and run.status == "running":
                    run.status = "stopped"
                elif saves and keeper.out and run.status == "running" and time.monotonic() - saved_at > SAVE_SECONDS:
                    keeper.save(run, run.checkpoint())
                    saved_at = time.monotonic()
            checkpoint = run.checkpoint(scored=saves)
    except (Exception, KeyboardInterrupt):
        if saves and run.history.losses and (run.whole or not (keeper.folder or keeper.written)):
            run.status = "diverged" if run.status == "diverged" else "stopped"
            keeper.save(run, run.checkpoint())
        raise
    if saves and (keeper.out or run.interrupted):
        with deferring_interrupts(run):
            keeper.save(run, checkpoint)
    return checkpoint
