"""Results kept for a while, within a budget."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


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
