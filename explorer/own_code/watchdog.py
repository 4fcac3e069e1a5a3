"""Interrupts a thread that has spent too long, or taken too much memory, in the user's code."""

import ctypes
import os
import threading
import time
from dataclasses import dataclass
from functools import cache

import psutil

MOST_MEGABYTES = 2000  # by which the process may grow during one call
POLL_SECONDS = 0.05


class TooLong(BaseException):
    """Not an `Exception`, so that the user's `except Exception` does not swallow it."""


class TooLarge(BaseException):
    pass


@dataclass
class Watch:
    deadline: float
    memory: int | None = None  # when the watchdog first saw it


WATCHES: dict[int, Watch] = {}  # by thread
LOCK = threading.Lock()


def start(seconds: float) -> None:
    keep_watch_in(os.getpid())
    WATCHES[threading.get_ident()] = Watch(time.monotonic() + seconds)


def stop() -> None:
    with LOCK:
        WATCHES.pop(threading.get_ident(), None)


@cache
def keep_watch_in(process: int) -> None:
    threading.Thread(target=patrol, args=[psutil.Process(process)], daemon=True).start()


def patrol(process: psutil.Process) -> None:
    while True:
        time.sleep(POLL_SECONDS)
        with LOCK:
            for thread, watch in list(WATCHES.items()):
                memory = process.memory_info().rss
                watch.memory = watch.memory or memory
                if memory - watch.memory > MOST_MEGABYTES << 20:
                    interrupt(thread, TooLarge)
                elif time.monotonic() > watch.deadline:
                    interrupt(thread, TooLong)


def interrupt(thread: int, error: type[BaseException]) -> None:
    """The error is raised in that thread at its next line of Python, and again until its watch is stopped."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))
