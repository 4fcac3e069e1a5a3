import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

ROOT = Path(__file__).parents[1]
THREADS = sorted({1, min(os.cpu_count() or 1, 8)})
HEADER = ["Work", "Ours", "Peer", "Peer's time", "Ratio", "Target"]
SEEDS = range(5)  # recipes are searched on seeds from 10 up
DATA = Path(os.environ.get("SEQ2SEQ_EXPLORER_TEST_DATA", "data"))
Rows = list[list[str]]


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    processor = name[1] if name else platform.processor()
    return f"Measured on {os.cpu_count()} cores ({processor}), {gpu}, torch {torch.__version__}."


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def race(*works: Callable[[], object], rounds: int = 15) -> list[float]:
    """Each one's median, on its own best thread count. They take turns, so that a busy moment hits them alike."""
    best = [float("inf")] * len(works)
    for threads in THREADS:
        torch.set_num_threads(threads)
        times = [[seconds(work) for work in works] for _ in range(rounds + 1)][1:]
        best = [min(old, statistics.median(new)) for old, new in zip(best, zip(*times, strict=True), strict=True)]
    return best


def show(time: float) -> str:
    return f"{time:.1f} s" if time >= 1 else f"{1000 * time:.0f} ms" if time >= 0.02 else f"{1000 * time:.1f} ms"


def row(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> list[str]:
    verdict = "" if target is None else f"{target:.2g}x, {'met' if theirs / ours >= target else '**missed**'}"
    return [work, show(ours), peer, show(theirs), f"{theirs / ours:.2f}x", verdict]


def span(percentages: Sequence[float]) -> str:
    return f"{min(percentages):.1f} to {max(percentages):.1f}%"


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]
