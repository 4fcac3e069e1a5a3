"""Between two passes of the network, a server can make heavy work wait for light work, or end it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

BEFORE_A_PASS: ContextVar[Callable[[], object]] = ContextVar("before_a_pass", default=lambda: None)


@contextmanager
def without_pauses() -> Iterator[None]:
    """For short work that is timed. It pauses once, beforehand."""
    BEFORE_A_PASS.get()()
    before = BEFORE_A_PASS.set(lambda: None)
    try:
        yield
    finally:
        BEFORE_A_PASS.reset(before)
