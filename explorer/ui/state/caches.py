"""Results kept for a while, within a budget, and slow work that the page waits for without hanging."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cachetools import LRUCache

from explorer.messages import Message

T = TypeVar("T")
OnProgress = Callable[[int, int], None]


class Cache:
    def __init__(self, budget: int, size: Callable[[Any], int] = lambda value: 1) -> None:
        self.kept: LRUCache[Hashable, Any] = LRUCache(budget, lambda value: min(size(value), budget))
        self.lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self.lock, suppress(KeyError):
            found: T = self.kept[key]
            return found
        made = make()
        with self.lock:
            return self.kept.setdefault(key, made)

    def find(self, key: Hashable) -> Any:
        with self.lock:
            return self.kept.get(key)


class Pending(Exception):
    """Not ready yet: the page shows the message and asks again."""

    def __init__(self, message: Message) -> None:
        self.message = message


@dataclass
class Work:
    result: Future[Any] = field(init=False)
    done: int = 0
    total: int = 0
    began: float = field(default_factory=time.monotonic)
    wanted_until: float = math.inf

    def report(self, done: int, total: int) -> None:
        if time.monotonic() > self.wanted_until:
            raise CancelledError
        self.done, self.total = done, total


class Background:
    """Little work at a time, so that it cannot crowd out the visitors who only decode."""

    def __init__(self, kept: int, at_a_time: int = 1) -> None:
        self.pool, self.works = ThreadPoolExecutor(at_a_time), Cache(kept)

    def forget(self, key: Hashable) -> None:
        with self.works.lock:
            self.works.kept.pop(key, None)

    def under_way(self) -> list[Any]:
        """The keys of the work that has not ended."""
        with self.works.lock:
            return [key for key, work in list(self.works.kept.items()) if not work.result.done()]

    def get(
        self, key: Hashable, make: Callable[[OnProgress], T], waiting: str, patience: float = math.inf, **values: Any
    ) -> T:
        """Work that nobody has asked for in `patience` seconds is given up when it next reports."""

        def begin() -> Work:
            work = Work()
            work.result = self.pool.submit(make, work.report)
            return work

        work = self.works.get(key, begin)
        work.wanted_until = time.monotonic() + patience
        if not wait([work.result], timeout=0.25).done:
            share = work.done / work.total if work.total else 0
            raise Pending(Message(waiting, {**values, "share": share, "seconds": time.monotonic() - work.began}))
        if work.result.exception():  # the next request tries again
            self.forget(key)
        if isinstance(work.result.exception(), CancelledError):
            return self.get(key, make, waiting, patience, **values)
        result: T = work.result.result()
        return result
