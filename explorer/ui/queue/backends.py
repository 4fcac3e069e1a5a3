"""Where the app's runs are carried out: in a warm worker process, or on ZeroGPU in slices."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from explorer.messages import Message
from explorer.ui.queue import worker
from explorer.ui.store.records import Report

SLICE_SECONDS = 30  # of the 60 that ZeroGPU gives a call; the rest is for starting and saving


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


class Trainer(Protocol):
    def warm_up(self) -> object: ...

    def run(self, order: dict[str, Any]) -> Iterator[Report]: ...


class WorkerProcess:
    def __init__(self) -> None:
        self.process: subprocess.Popen[str] | None = None
        self.lock = threading.Lock()
        atexit.register(self.close)

    def warm_up(self) -> "subprocess.Popen[str]":
        with self.lock:
            if self.process is None or self.process.poll() is not None:
                self.close()
                paths = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
                self.process = subprocess.Popen(
                    [sys.executable, "-m", worker.__name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                    start_new_session=True,  # Ctrl+C is for the app, which then ends the worker
                )
            return self.process

    def run(self, order: dict[str, Any]) -> Iterator[Report]:
        process = self.warm_up()
        assert process.stdin and process.stdout
        print(json.dumps(order), file=process.stdin, flush=True)
        for line in process.stdout:
            report = json.loads(line)
            if report.get("error", {}).get("key") in ("error.run_failed", "error.out_of_memory"):
                self.close()  # after a CUDA error, a process cannot use its GPU again
            yield report
            if "status" in report:
                return
        process.wait()
        yield worker.failure(Message("error.worker_died"))

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


def train_a_slice(order: dict[str, Any]) -> Iterator[Report]:
    yield from worker.guarded(worker.train(order, lambda report: None, SLICE_SECONDS))


class ZeroGpu:
    """Made before the app starts, because ZeroGPU looks for its `spaces.GPU` function then."""

    def __init__(self) -> None:
        import spaces

        self.slice = spaces.GPU(duration=2 * SLICE_SECONDS)(train_a_slice)

    def warm_up(self) -> None:
        """ZeroGPU forks the app itself for each call."""

    def run(self, order: dict[str, Any]) -> Iterator[Report]:
        status = "running"
        while status == "running":
            status = ""
            for report in self.slice(order):
                status = report.get("status", "")
                yield {name: value for name, value in report.items() if (name, status) != ("status", "running")}
