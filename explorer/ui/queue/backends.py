"""Where the app's runs are carried out: in warm worker processes."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from explorer.messages import Message
from explorer.storage import memory
from explorer.ui.queue import worker
from explorer.ui.store.records import Report

MOST_AT_ONCE, BYTES_FOR_EACH = 4, 2 << 30
# Ctrl+C is for the app, which then ends the worker. In a session of its own, Linux would ignore its lower priority.
APART: dict[str, Any] = {"process_group": 0} if sys.version_info >= (3, 11) else {"start_new_session": True}


def runs_at_once(cores: int) -> int:
    """One core stays free for decoding, and a run gets at least two of the others."""
    return max(min((cores - 1) // 2, memory.free_bytes() // BYTES_FOR_EACH, MOST_AT_ONCE), 1)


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
                    **APART,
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
