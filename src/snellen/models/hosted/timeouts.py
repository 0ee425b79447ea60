"""A timeout that leaves out a request's wait in the server's queue.

A server with few slots says nothing of its queue, and may go on working on a request whose
connection is closed. So a request isn't given up while those ahead of it are being answered.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from yarl import URL

_OVERTAKING_FACTOR = 2
"""Queues aren't strictly in order: each other request in flight may get ahead this many times."""
_CLOCK_SLACK = 1e-6


@dataclass(eq=False, slots=True)
class Waiter:
    seconds: float
    since: float
    """When it was sent, or when the queue last moved for it."""
    overtaken: int = 0
    answered: bool = False
    """Set this if the server worked on the request, which frees a slot."""

    def is_due(self, now: float) -> bool:
        return self.since + self.seconds <= now + _CLOCK_SLACK


class ServerQueue:
    """The requests in flight at one address, oldest first."""

    def __init__(self) -> None:
        self._waiters: list[Waiter] = []
        self._peak = 0
        self._silent = False
        """Whether a request has timed out since the last answer."""

    @asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[Waiter]:
        """Raise `TimeoutError` when the queue hasn't moved for this request for `seconds`."""
        loop = asyncio.get_running_loop()
        waiter = Waiter(seconds, loop.time())
        timer: asyncio.TimerHandle

        def expire() -> None:
            nonlocal timer
            now = loop.time()
            if waiter.is_due(now) and not self._silent:
                # One endless reply may block the slot. The oldest request goes first, and the
                # others get one more wait.
                self._silent = True
                self._moved(next(each for each in self._waiters if each.is_due(now)), now)
            if waiter.is_due(now):
                limit.reschedule(now)
            else:
                timer = loop.call_at(waiter.since + seconds, expire)

        self._waiters.append(waiter)
        self._peak = max(self._peak, len(self._waiters))
        timer = loop.call_at(waiter.since + seconds, expire)
        try:
            async with asyncio.timeout(None) as limit:
                yield waiter
        finally:
            timer.cancel()
            if waiter.answered:
                self._silent = False
                self._moved(waiter, loop.time())
            self._waiters.remove(waiter)

    def _moved(self, left: Waiter, now: float) -> None:
        """Restart the others' time, but not that of one which later requests keep passing."""
        place, most = self._waiters.index(left), _OVERTAKING_FACTOR * (self._peak - 1)
        for older in self._waiters[:place]:
            older.overtaken += 1
        for waiter in self._waiters:
            if waiter is not left and waiter.overtaken <= most:
                waiter.since = now


_queues: WeakValueDictionary[tuple[object, ...], ServerQueue] = WeakValueDictionary()


def queue_at(url: URL) -> ServerQueue:
    """Return the address's queue, which all models behind it share."""
    return _queues.setdefault((asyncio.get_running_loop(), url.host, url.port), ServerQueue())
