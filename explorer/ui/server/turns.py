"""Who is served when. A request that waits is only a paused coroutine, so no number of them can use up the threads."""

import asyncio
from collections import Counter
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from typing import Any
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread

from explorer.messages import ExplorerError
from explorer.ui.server.requests import Asked, refusal
from explorer.ui.state.replies import Reply
from explorer.ui.state.site import Site
from explorer.ui.state.work import Asker

MOST_FOR_ONE, MOST_IN_ALL = 24, 1500  # requests that are under way
THREADS = 8  # for the requests that run no model


class Turns:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.under_way: Counter[str] = Counter()
        self.doors: WeakValueDictionary[tuple[str, bool], asyncio.Semaphore] = WeakValueDictionary()
        # Small models decode in Python more than in torch, so several threads would only take turns, slowly.
        self.threads = {True: 1, False: THREADS}
        self.limiters: dict[bool, CapacityLimiter] = {}

    async def answer(self, given: Any) -> Reply:
        if (asked := Asked.read(self.site, given)) is None:
            return refusal(self.site, ExplorerError("error.request"))
        visitor = asked.secret
        if self.under_way[visitor] >= MOST_FOR_ONE or self.under_way.total() >= MOST_IN_ALL:
            return refusal(self.site, ExplorerError("error.busy"), asked.scene.language)
        self.under_way[visitor] += 1
        try:
            reply, asker = await self.in_turn(asked)
            if reply.again and asker.awaited and await is_done(asker.awaited, asker.seconds):
                reply, _ = await self.in_turn(asked)
            return reply
        finally:
            self.under_way -= Counter([visitor])

    async def in_turn(self, asked: Asked) -> tuple[Reply, Asker]:
        """Only one of a visitor's decodings stands in the line at a time, so the others get their turn in between."""
        decodes = asked.handler.decodes
        if decodes not in self.limiters:  # they can be made only within the event loop
            self.limiters[decodes] = CapacityLimiter(self.threads[decodes])
        async with self.doors.setdefault((asked.secret, decodes), asyncio.Semaphore(1 if decodes else THREADS // 2)):
            with self.site.with_light_work() if decodes else nullcontext():
                return await to_thread.run_sync(asked.attempt, limiter=self.limiters[decodes])


async def is_done(result: Future[Any], seconds: float) -> bool:
    """Waits that long at most. Others may be waiting for the same result, so it is never cancelled."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()
    result.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set))
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(done.wait(), seconds)
    return done.is_set()
