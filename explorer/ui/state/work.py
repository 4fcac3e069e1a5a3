"""Queues for work that takes more than a moment. The page asks again and again, and holds no thread meanwhile."""

import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from cachetools import LRUCache

from explorer.inference.pauses import BEFORE_A_PASS
from explorer.messages import ExplorerError, Message

T = TypeVar("T")
MOST_WAITING, MOST_FOR_ONE = 200, 6
PATIENCE = 6.0  # seconds for which work goes on after the last page has stopped asking for it


class OnProgress(Protocol):
    def __call__(self, done: int, total: int, so_far: Any = None, /) -> None:
        """`so_far` is what a page can already show. The work must not change it afterwards."""


class Pending(Exception):
    """Not ready yet: the page shows the message and asks again."""

    def __init__(self, message: Message, seconds: float = 0, so_far: Any = None) -> None:
        """The longer the wait in `seconds`, the less often it asks, or a queue's asking would itself be heavy."""
        self.message, self.again = message, round(min(max(200 * seconds, 300), 2500))
        self.so_far = so_far


class Abandoned(BaseException):
    """Not an `Exception`, so that it is not taken for a fault in a user's decoder."""


@dataclass
class Asker:
    """The request that is being answered: whose it is, and what it would be worth waiting a moment for."""

    owner: str
    awaited: Future[Any] | None = None
    seconds: float = 0.0


ASKER: ContextVar[Asker] = ContextVar("asker")


@dataclass(eq=False)
class Work:
    key: Hashable
    make: Callable[[OnProgress], Any]
    kind: str  # the key of the sentence that tells of its progress
    owner: str
    turn: int  # a visitor's second piece of work goes behind everyone's first
    patience: float
    result: Future[Any] = field(default_factory=Future)
    share: float = 0.0
    so_far: Any = None
    began: float = 0.0
    asked: float = field(default_factory=time.monotonic)

    @property
    def abandoned(self) -> bool:
        return time.monotonic() - self.asked > self.patience


class WorkQueue:
    """The same key is the same work, whoever asks. Results are kept, but a failure is told only once."""

    def __init__(
        self,
        kept: int,
        at_a_time: int = 1,
        patience: float = PATIENCE,
        moment: float = 0.25,
        give_way: Callable[[], object] = lambda: None,
        prepare: Callable[[], object] = lambda: None,
    ) -> None:
        """A request waits a `moment` for its result. Work calls `prepare` first, and `give_way` now and then."""
        self.patience, self.moment, self.give_way, self.at_a_time = patience, moment, give_way, at_a_time
        self.waiting: list[Work] = []
        self.running: list[Work] = []
        self.done: LRUCache[Hashable, Work] = LRUCache(kept)
        self.seconds: dict[str, float] = {}  # that each kind of work has lately taken
        self.changed = threading.Condition()
        for _ in range(at_a_time):
            threading.Thread(target=self.serve, args=(prepare,), daemon=True).start()

    def under_way(self) -> list[Any]:
        """The keys of the work that has not ended."""
        with self.changed:
            return [work.key for work in (*self.running, *self.waiting)]

    def forget(self, key: Hashable) -> None:
        with self.changed:
            self.done.pop(key, None)

    def get(self, key: Hashable, make: Callable[[OnProgress], T], kind: str, **values: Any) -> T:
        """The result. Until there is one, it raises `Pending` with the work's progress or its place in the queue."""
        asker = ASKER.get(Asker(""))
        work = self.ask(key, make, kind, asker.owner)
        try:
            result: T = self.outcome(work, values)
        except Pending:
            asker.awaited, asker.seconds = work.result, self.moment
            raise
        return result

    def ask(self, key: Hashable, make: Callable[[OnProgress], Any], kind: str, owner: str) -> Work:
        with self.changed:
            self.waiting = [work for work in self.waiting if work.key == key or not work.abandoned]
            under_way = (*self.running, *self.waiting)
            work = self.done.get(key) or next((work for work in under_way if work.key == key), None)
            if work is None:
                turn = sum(other.owner == owner and not other.abandoned for other in under_way)
                if turn >= MOST_FOR_ONE or len(self.waiting) >= MOST_WAITING:
                    raise ExplorerError("error.busy")
                work = Work(key, make, kind, owner, turn, self.patience)
                self.waiting = sorted([*self.waiting, work], key=lambda other: other.turn)
                self.changed.notify()
            work.asked = time.monotonic()
            return work

    def outcome(self, work: Work, values: Mapping[str, Any]) -> Any:
        with self.changed:
            if work.result.done() and not isinstance(work.result.exception(), Abandoned):
                if work.result.exception():
                    self.done.pop(work.key, None)
                return work.result.result()
            ahead = [*self.running, *self.waiting[: self.waiting.index(work)]] if work in self.waiting else []
            if len(ahead) >= self.at_a_time:
                seconds = sum(map(self.seconds_left, ahead)) / self.at_a_time
                raise Pending(Message("wait.queued", {"ahead": len(ahead), "seconds": max(seconds, 1)}), seconds)
        spent = time.monotonic() - work.began if work.began else 0
        raise Pending(Message(work.kind, {**values, "share": work.share, "seconds": spent}), so_far=work.so_far)

    def seconds_left(self, work: Work) -> float:
        spent = time.monotonic() - work.began if work.began else 0
        return spent / work.share - spent if work.share > 0.1 else max(self.seconds.get(work.kind, 2.0) - spent, 0)

    def serve(self, prepare: Callable[[], object]) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting)
                if (work := self.waiting.pop(0)).abandoned:
                    continue
                for other in self.waiting:  # or a stream of first pieces would starve the rest
                    other.turn = max(other.turn - (other.owner != work.owner), 0)
                self.running.append(work)
            prepare()
            self.carry_out(work)

    def carry_out(self, work: Work) -> None:
        def pause() -> None:
            self.give_way()
            if work.abandoned:
                raise Abandoned

        def report(done: int, total: int, so_far: Any = None) -> None:
            pause()
            work.share, work.so_far = done / total if total else 0, so_far

        ASKER.set(Asker(work.owner))
        BEFORE_A_PASS.set(pause)
        work.began, result, error = time.monotonic(), None, None
        try:
            result = work.make(report)
        except (Exception, Abandoned) as raised:
            error = raised
        with self.changed:
            self.running.remove(work)
            work.make, work.so_far = lambda _: None, None  # they may hold a model, or a visitor's files
            if not isinstance(error, Abandoned):
                self.done[work.key], spent = work, time.monotonic() - work.began
                self.seconds[work.kind] = (self.seconds.get(work.kind, spent) + spent) / 2
            work.result.set_exception(error) if error else work.result.set_result(result)
