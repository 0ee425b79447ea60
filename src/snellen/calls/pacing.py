"""How many requests a model has at once, and how quickly they start."""

import asyncio
import math
from collections import deque

QUEUEING = 1.5
"""Replies this many times slower than at best mean that the server is queueing them."""

# A round is long enough that chance rarely makes a share of 20% look like 40%, and that it spans
# more than one window of a per-second limit.
ROUND_TRIES = 24
ROUND_SECONDS = 2.0
LOW_REFUSAL_SHARE = 0.25
HIGH_REFUSAL_SHARE = 0.4
MEMORY_SECONDS = 120
_TIMER_SLACK = 0.02


class Window:
    """A semaphore that doubles, up to `most`, while replies stay quick.

    A server that queues its excess requests never returns 429, so only latency shows overload.
    """

    def __init__(self, first: int, most: int) -> None:
        self._size, self._most = first, most
        self._held = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._quickest = math.inf
        self._replies, self._seconds = 0, 0.0

    async def enter(self) -> None:
        if self._held < self._size:
            self._held += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._held -= 1
        while self._waiting and self._held < self._size:
            turn = self._waiting.popleft()
            if not turn.done():
                self._held += 1
                turn.set_result(None)

    def replied(self, seconds: float, *, rate_waiters: int) -> None:
        """`rate_waiters` have a slot but wait for a rate limit, which more slots won't help."""
        self._replies += 1
        self._seconds += seconds
        if self._replies < self._size:
            return
        latency = self._seconds / self._replies
        self._quickest = min(self._quickest, latency)
        if self._waiting and latency <= QUEUEING * self._quickest and rate_waiters < self._size / 2:
            self._size = min(self._most, 2 * self._size)
        self._replies, self._seconds = 0, 0.0


class Allowance:
    """A rate per second, spread evenly: servers enforce per-minute limits over shorter spans."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._free_at = -math.inf

    def delay(self, now: float) -> float:
        return self._free_at - now

    def spend(self, amount: float, now: float) -> None:
        """Use up an amount. A negative one refunds an estimate that was too high."""
        self._free_at = max(self._free_at, now - _TIMER_SLACK) + amount / self.rate


class Throttle(Allowance):
    """A rate of requests that is learned from the server's refusals. It starts unlimited.

    Some servers refuse a share of requests however slowly these come, so only a large share
    lowers the rate, and only to a little above what the server has been accepting.
    """

    def __init__(self) -> None:
        super().__init__(math.inf)
        self._began: float | None = None
        self._tries = self._refusals = 0
        self._rounds: deque[tuple[float, int]] = deque()
        self._best = 0.0

    def trying(self, now: float) -> None:
        # Tries are counted as they start, because refusals come back sooner than replies.
        if self._began is None:
            self._began = now
        elif self._tries >= ROUND_TRIES and now - self._began >= ROUND_SECONDS:
            self._adjust(self._began, now)
            self._began, self._tries, self._refusals = now, 0, 0
        self._tries += 1

    def refused(self) -> None:
        self._refusals += 1

    def _adjust(self, began: float, now: float) -> None:
        accepted = self._tries - self._refusals
        if accepted <= 0:
            return  # A spent quota says nothing of the rate; each request backs off by itself.
        self._rounds.append((began, accepted))
        while len(self._rounds) > 1 and self._rounds[1][0] < now - MEMORY_SECONDS:
            self._rounds.popleft()
        # A quota by the minute comes in bursts, so one round may miss most of it.
        lately = sum(count for _, count in self._rounds) / (now - self._rounds[0][0])
        self._best = max(self._best, lately)
        share = self._refusals / self._tries
        if share > HIGH_REFUSAL_SHARE:
            self.rate = 1.25 * max(accepted / (now - began), lately, self._best / 2)
        elif share < LOW_REFUSAL_SHARE:
            self.rate *= 1.1 if self._refusals else 1.5
