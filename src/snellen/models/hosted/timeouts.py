"""A timeout that leaves out a request's wait in the server's queue.

A server with few slots says nothing of its queue, and may go on working on a request whose
connection is closed. So a request isn't given up while those ahead of it are being answered.
"""

import asyncio
from types import TracebackType
from weakref import WeakValueDictionary

from yarl import URL

_OVERTAKING_FACTOR = 2
"""Queues aren't strictly in order: each other request in flight may get ahead this many times."""
_CLOCK_SLACK = 1e-6


class ServerQueue:
    """The requests in flight at one address, oldest first."""

    def __init__(self) -> None:
        self._waiters: list[Waiter] = []
        self._peak = 0
        self._silent = False
        """Whether a request has timed out since the last answer."""

    def timeout(self, seconds: float) -> "Waiter":
        return Waiter(self, seconds)

    def join(self, waiter: "Waiter") -> None:
        self._waiters.append(waiter)
        self._peak = max(self._peak, len(self._waiters))

    def leave(self, waiter: "Waiter", now: float) -> None:
        if waiter.answered:
            self._silent = False
            self._moved(waiter, now)
        self._waiters.remove(waiter)

    def stalled(self, now: float) -> None:
        """One endless reply may block the slot: drop the oldest, and let the rest wait again."""
        if not self._silent:
            self._silent = True
            self._moved(next(each for each in self._waiters if each.is_due(now)), now)

    def _moved(self, left: "Waiter", now: float) -> None:
        """Restart the others' time, but not that of one which later requests keep passing."""
        place, most = self._waiters.index(left), _OVERTAKING_FACTOR * (self._peak - 1)
        for older in self._waiters[:place]:
            older.overtaken += 1
            if older.overtaken <= most:
                older.since = now
        for later in self._waiters[place + 1 :]:
            later.since = now


class Waiter:
    """Raises `TimeoutError` in its block when the queue hasn't moved for it for `seconds`."""

    def __init__(self, queue: ServerQueue, seconds: float) -> None:
        self._queue, self._seconds = queue, seconds
        self._loop, self._limit = asyncio.get_running_loop(), asyncio.timeout(None)
        self.since = self._loop.time()
        """When it was sent, or when the queue last moved for it."""
        self.overtaken = 0
        self.answered = False
        """Set this if the server worked on the request, which frees a slot."""

    def is_due(self, now: float) -> bool:
        return self.since + self._seconds <= now + _CLOCK_SLACK

    async def __aenter__(self) -> "Waiter":
        await self._limit.__aenter__()
        self._queue.join(self)
        self._timer = self._loop.call_at(self.since + self._seconds, self._expire)
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._timer.cancel()
        self._queue.leave(self, self._loop.time())
        await self._limit.__aexit__(kind, error, traceback)

    def _expire(self) -> None:
        now = self._loop.time()
        if self.is_due(now):
            self._queue.stalled(now)
        if self.is_due(now):
            self._limit.reschedule(now)
        else:
            self._timer = self._loop.call_at(self.since + self._seconds, self._expire)


_queues: WeakValueDictionary[tuple[object, ...], ServerQueue] = WeakValueDictionary()


def queue_at(url: URL) -> ServerQueue:
    """Return the address's queue, which all models behind it share."""
    return _queues.setdefault((asyncio.get_running_loop(), url.host, url.port), ServerQueue())
