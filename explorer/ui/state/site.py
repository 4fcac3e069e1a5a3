"""What all visitors share: the models, the queue, the caches and the limits."""

import json
import math
import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch

from explorer.data.budget import BUDGET
from explorer.messages import ExplorerError
from explorer.own_code.files import Reloading
from explorer.storage import hub, memory
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.folder import CONFIG, read_checkpoint
from explorer.storage.sources import BUNDLED, HUB_ID, PRETRAINED, bundled_names
from explorer.training.devices import choose_device, describe_device
from explorer.ui.lessons.files import read_lessons
from explorer.ui.queue.backends import WorkerProcess, runs_at_once
from explorer.ui.queue.scheduler import Jobs
from explorer.ui.queue.zero_gpu import ZeroGpu, on_zero_gpu
from explorer.ui.state.caches import Cache
from explorer.ui.state.limits import Limits
from explorer.ui.state.visitors import Visitors
from explorer.ui.state.work import OnProgress, WorkQueue
from explorer.ui.store.scratch import Scratch, remove_leftovers
from explorer.ui.store.shelves import Store

TRANSIT_SECONDS = 600
OPENED = "opened.json"


def weight_bytes(checkpoint: Checkpoint) -> int:
    tensors = [
        *checkpoint.engine.network.parameters(),
        *(x for weights in checkpoint.snapshots.values() for x in weights.values()),
    ]
    return sum(tensor.nbytes for tensor in tensors)


def version_of(path: Path) -> tuple[Path, int]:
    """Stands for a model in the caches. A run that has gone on gives another."""
    return path, (path / CONFIG).stat().st_mtime_ns


class Site:
    def __init__(
        self, limits: Limits, device: str | None = None, lessons: Path | None = None, code: Sequence[Path] = ()
    ) -> None:
        self.limits = limits
        self.start = secrets.token_hex(8)  # by which a page can tell that the server has restarted
        self.address = ""  # for a class to open; known once the server listens
        # First, because `spaces` must be imported before anything asks for CUDA.
        lender = ZeroGpu() if on_zero_gpu() else None
        self.cores, trains_on = torch.get_num_threads(), choose_device("cpu" if lender else device)
        # Apple's GPU aborts the process when two threads use it at once, as the page's would.
        self.device = torch.device("cpu") if trains_on.type == "mps" else trains_on
        self.device_is_named = device not in (None, "auto")
        self.trains_on = "ZeroGPU" if lender else describe_device(trains_on)
        count = runs_at_once(self.cores) if trains_on.type == "cpu" else 1
        trainers = [lender] if lender else [WorkerProcess() for _ in range(count)]
        self.jobs = Jobs(trainers, device, limits, threads=max((self.cores - 1) // len(trainers), 1))
        self.bundled = bundled_names()
        self.lessons = read_lessons(lessons)
        self.code = Reloading(code)
        self.engines = Cache(4)  # with the user's code; they share their weights with `models`
        self.own_pairs = Cache(16)
        self.faults = Cache(64)  # of that code, since meeting an endless loop again would take seconds
        remove_leftovers()
        self.store, self.shelving = Store(limits.days, limits.disk_megabytes), threading.Lock()
        self.visitors = Visitors(limits.disk_megabytes // 2)
        self.models = Cache(600 << 20 if limits.shared else max(memory.free_bytes() // 3, 600 << 20), weight_bytes)
        self.loading = Cache(64)  # a lock for each model, or each panel would read a large one for itself
        self.pretrained = {name: "whisper" in name for name in PRETRAINED} | self.opened_before()  # whether it listens
        self.encodings = Cache(128 << 20, lambda replay: (1 << 20) + sum(x.nbytes for x in replay.kept.values()))
        self.lanes = Cache(
            192 << 20, lambda maps: (1 << 20) + maps.size() + sum(x.nbytes for x in maps.trace.replay.kept.values())
        )
        self.light_work, self.no_light_work = 0, threading.Event()
        self.no_light_work.set()
        heavy = partial(WorkQueue, give_way=partial(self.no_light_work.wait, 0.5), prepare=self.prepare_thread)
        # Each kind has a queue of its own, so that a preview never waits for a comparison.
        self.decoding, self.background, self.reading = heavy(32, moment=2), heavy(64), heavy(16)
        self.downloads, self.publishing = WorkQueue(16, patience=math.inf), WorkQueue(16, 4, patience=math.inf)
        self.transit = Scratch()  # Gradio receives uploads here, and serves downloads from here

    def prepare_thread(self) -> None:
        BUDGET.set(self.limits.budget)
        torch.set_num_threads(1 if self.limits.shared or self.jobs.running else self.cores)

    @contextmanager
    def with_light_work(self) -> Iterator[None]:
        """Heavy work pauses while any of it is waiting or being done. Only the server's event loop calls this."""
        self.light_work += 1
        self.no_light_work.clear()
        try:
            yield
        finally:
            self.light_work -= 1
            if not self.light_work:
                self.no_light_work.set()

    def opened_before(self) -> dict[str, bool]:
        """The Hub models that were opened in the private app."""
        try:
            listed = {} if self.limits.shared else dict(json.loads((self.store.home / OPENED).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        return {name: bool(hears) for name, hears in listed.items() if HUB_ID.fullmatch(str(name))}

    def download(self, name: str) -> Path:
        def fetch(report: OnProgress) -> Path:
            """It is read here too, where no request has to wait for that."""
            self.checkpoint(path := hub.download(name, report), name)
            return path

        return self.downloads.get(name, fetch, "wait.download", name=name)

    def offer(self, name: str) -> bool:
        """Puts a Hub model into the pickers, if it is a pretrained one. It stays where the Hub client keeps it."""
        try:
            checkpoint = self.checkpoint(self.download(name), name)
        except ExplorerError:
            self.downloads.forget(name)  # it may be put right
            raise
        if checkpoint.training or not checkpoint.original:
            return False
        self.pretrained = self.pretrained | {name: bool(checkpoint.engine.processor.audio)}
        with suppress(OSError):
            (self.store.home / OPENED).write_text(json.dumps(self.opened_before() | {name: self.pretrained[name]}))
        return True

    def locate(self, name: str) -> Path | None:
        """A model that everyone may use. Never a path or a Hub id that a scene or a link names."""
        if name in self.pretrained:
            return self.download(name)
        return BUNDLED / name if name in self.bundled else None

    def checkpoint(self, path: Path, name: str) -> Checkpoint:
        """`name` is what a message calls it."""

        def load() -> Checkpoint:
            checkpoint = read_checkpoint(path, name)
            checkpoint.engine.move(self.device, self.device_is_named)
            return checkpoint

        with self.loading.get(path, threading.Lock):
            return self.models.get(version_of(path), load)

    def received(self, given: Any) -> Path:
        """The file that the page has just uploaded. The page names it, so the name is checked."""
        self.sweep()
        path = Path(str(given).replace("\0", "")).resolve()
        if not (path.is_relative_to(self.transit.path) and path.is_file()):
            raise ExplorerError("error.upload_gone")
        return path

    def outgoing(self, name: str) -> Path:
        """A place for a download, at an address that cannot be guessed."""
        self.sweep()
        folder = self.transit.path / secrets.token_hex(16)
        folder.mkdir()
        return folder / name

    def sweep(self) -> None:
        """Files in transit go after ten minutes, or sooner if they fill a quarter of the room."""
        used, files = 0, []
        for file in self.transit.path.glob("*/*"):
            try:
                files.append((file.stat(), file))
            except FileNotFoundError:
                continue
        for found, file in sorted(files, key=lambda entry: -entry[0].st_mtime):
            age, used = time.time() - found.st_mtime, used + found.st_size
            if age > TRANSIT_SECONDS or (used > self.limits.disk_megabytes << 18 and age > 10):
                shutil.rmtree(file.parent, ignore_errors=True)
