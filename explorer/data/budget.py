"""How much one job may take. A shared app sets less for the threads and processes that work for its visitors."""

import math
from contextvars import ContextVar
from typing import NamedTuple


class Budget(NamedTuple):
    megabytes: float = math.inf  # of memory
    hours: float = 30  # of recordings

    @property
    def text_bytes(self) -> float:
        """As pairs, with a tokenizer learned from them, a text takes about 25 times its size."""
        return self.megabytes * 2**20 / 25


BUDGET: ContextVar[Budget] = ContextVar("budget", default=Budget())  # noqa: B039 - a tuple cannot be changed
