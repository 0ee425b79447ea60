"""The retry policy: retry temporary failures, and stop the model when nothing succeeds."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field

from snellen.calls.pacing import LONG_WAIT, Allowance, Throttle, Window
from snellen.core.call import Reply, Request, Usage
from snellen.core.errors import CallFailed, ModelStopped
from snellen.core.model import Model, Priced
from snellen.core.pace import Pace, Paced, Preparing

MOST_IN_FLIGHT = 128
LONGEST_WAIT = 600
"""Seconds. A server that asks for more has a daily quota: better to stop and resume."""
OUTAGE = 8
"""When this many requests fail with no reply between, the fault is the server's, not theirs."""
BILLED_TRIES = 3
"""The most tries of a request whose failures are billed."""
BILLED_OUTAGE = 32
"""The model is stopped when this many requests in a row use up those tries."""

Try = Callable[[], Awaitable[Reply]]


def _backoff(failures: int, longest: float = 2.0) -> float:
    return min(longest, 0.25 * 2.0 ** min(failures, 16))


@dataclass(eq=False, slots=True)
class _Tries:
    """The tries of one request so far."""

    began: float = 0.0
    """When its latest try was sent."""
    has_failed: bool = False
    billed_faults: int = 0
    faults: int = 0
    """Those that count against `retries`."""
    faulty_seconds: float = 0.0
    refusals: list[float] = field(default_factory=list)
    """When it met a rate limit."""


@dataclass(slots=True)
class _FaultStreak:
    """The faults since the server last replied or limited a request."""

    since: float
    requests: int = 0
    """Only those that began to fail in it: a bad item that failed earlier is no evidence."""
    billed_requests: int = 0


class Dispatcher:
    """Sends one model's requests. `workers` is the most that may be in flight."""

    def __init__(self, model: Model, concurrency: int | None = None) -> None:
        pace = model.pace if isinstance(model, Paced) else Pace()
        first = concurrency or model.card.concurrency
        self.workers = concurrency or (MOST_IN_FLIGHT if isinstance(model, Paced) else first)
        self._model = model
        self._preparing = model if isinstance(model, Preparing) else None
        long_wait = min(LONG_WAIT, (pace.timeout or math.inf) / 2)
        self._window = Window(
            first, self.workers, long_wait if isinstance(model, Paced) else math.inf
        )
        self._retries = pace.retries
        # About 40 s by default, and shorter with fewer retries.
        self._outage_seconds = min(
            max(1.0, 5 * sum(map(_backoff, range(pace.retries)))), LONGEST_WAIT
        )
        self._requests = Allowance(pace.rpm / 60) if pace.rpm else None
        self._tokens = Allowance(pace.tpm / 60) if pace.tpm else None
        self._throttle = Throttle()
        self._turn = asyncio.Lock()
        self._in_flight: set[_Tries] = set()
        self._rate_waiters = 0
        self._streak: _FaultStreak | None = None
        self._refused_since = math.inf
        self._stopped = asyncio.Event()
        self._why_stopped = ""

    async def send(
        self, request: Request, each_try: Callable[[Try], Awaitable[Reply]] = lambda send: send()
    ) -> tuple[Reply, float]:
        """The reply and the seconds of the try that got it, or `CallFailed` or `ModelStopped`.

        `each_try` is put around every try, once the request has its place in the window.
        """
        clock = asyncio.get_running_loop().time
        tries = _Tries()
        await self._window.enter()
        try:
            self._raise_if_stopped()
            async with self._prepared(request):
                while True:
                    self._raise_if_stopped()
                    try:
                        reply = await each_try(lambda: self._try(request, tries))
                    except CallFailed as failure:
                        await self._sleep(self._wait_after(failure, tries, tries.began, clock()))
                        continue
                    now = clock()
                    self._streak, self._refused_since = None, math.inf
                    self._window.replied(tries.began, now, rate_waiters=self._rate_waiters)
                    return reply, now - tries.began
        except ModelStopped as stop:
            self._why_stopped = self._why_stopped or str(stop)
            self._stopped.set()
            raise
        finally:
            self._window.leave()

    def _prepared(self, request: Request) -> AbstractAsyncContextManager[None]:
        if self._preparing:
            return self._preparing.prepared(request, self._raise_if_stopped)
        return nullcontext()

    async def _try(self, request: Request, tries: _Tries) -> Reply:
        clock = asyncio.get_running_loop().time
        tokens = await self._wait_for_allowance(request)
        self._raise_if_stopped()
        tries.began = clock()
        self._throttle.trying(tries.began)
        self._in_flight.add(tries)
        used = None
        try:
            reply = await self._model.answer(request)
            used = reply.usage
            return reply
        except CallFailed as failure:
            used = failure.usage or Usage()
            raise
        finally:
            self._in_flight.remove(tries)
            if self._tokens and used:
                self._tokens.spend(used.input_tokens + used.output_tokens - tokens, clock())

    def _wait_after(self, failure: CallFailed, tries: _Tries, began: float, now: float) -> float:
        """Return the seconds until the next try, or raise if there should be none."""
        if not failure.retry:
            raise failure
        if failure.usage and failure.usage != Usage():
            self._count_billed(failure, tries, began)
        asked = failure.retry_after or 0.0
        if asked > LONGEST_WAIT:
            raise ModelStopped(
                f"the server asks for a wait of {asked / 60:.0f} minutes ({failure}). "
                "Run the same command again then."
            )
        if failure.rate_limited:
            wait = self._wait_after_refusal(failure, tries, now)
        else:
            wait = self._wait_after_fault(failure, tries, began, now)
        return asked * random.uniform(1.01, 1.2) if asked else wait * random.uniform(0.5, 1)

    def _count_billed(self, failure: CallFailed, tries: _Tries, began: float) -> None:
        """Raise if the request, or the model, has had too many billed failures."""
        tries.billed_faults += 1
        if tries.billed_faults < min(BILLED_TRIES, self._retries + 1):
            return
        streak = self._streak = self._streak or _FaultStreak(began)
        streak.billed_requests += 1
        if streak.billed_requests < BILLED_OUTAGE:
            raise failure
        raise ModelStopped(
            f"{BILLED_OUTAGE} requests in a row have failed and were billed ({failure}). "
            "Check the server, then run the same command again."
        )

    def _wait_after_refusal(self, failure: CallFailed, tries: _Tries, now: float) -> float:
        self._throttle.refused()
        self._streak = None  # A server that limits us is alive.
        self._refused_since = min(self._refused_since, now)
        tries.refusals.append(now)
        lately = sum(at >= self._refused_since for at in tries.refusals)
        # Twice the outage time outlasts a per-minute quota.
        lasting = lately > 3 and now - self._refused_since > 2 * self._outage_seconds
        if lasting and self._is_oldest(tries):
            raise ModelStopped(
                f"the server has refused every request for {now - self._refused_since:.0f} s "
                f"({failure}). Check your quota, then run the same command again."
            )
        return _backoff(lately, longest=15)

    def _wait_after_fault(
        self, failure: CallFailed, tries: _Tries, began: float, now: float
    ) -> float:
        streak = self._streak = self._streak or _FaultStreak(began)
        streak.requests += not tries.has_failed
        tries.has_failed = True
        # Requests still in flight may be slow replies on their way.
        most = streak.requests >= max(3, len(self._in_flight))
        if now - streak.since > self._outage_seconds and most and self._is_oldest(tries):
            raise ModelStopped(
                f"no request has succeeded for {now - streak.since:.0f} s ({failure}). "
                "Check the server, then run the same command again."
            )
        if streak.requests >= OUTAGE and self._retries:
            # The request keeps its retries: the server comes back, or the model is stopped.
            return self._outage_seconds / 10
        tries.faults += 1
        tries.faulty_seconds += now - began
        # A try that hung may have been paid for, and takes long: it is repeated only once.
        hangs = tries.faults > 1 and tries.faulty_seconds > self._outage_seconds / 2
        if tries.faults > self._retries or hangs:
            raise failure
        return _backoff(tries.faults - 1)

    def _is_oldest(self, tries: _Tries) -> bool:
        """Return False if the server may be refusing requests while it works on an older one."""
        return all(each.began >= tries.began for each in self._in_flight)

    async def _wait_for_allowance(self, request: Request) -> int:
        """Wait for the learned rate, `rpm` and `tpm`. Return the tokens reserved."""
        self._raise_if_stopped()
        tokens = 0
        if self._tokens and isinstance(self._model, Priced):
            tokens = self._model.estimate(request).input_tokens
        wanted = ((self._throttle, 1), (self._requests, 1), (self._tokens, tokens))
        costs = [(allowance, cost) for allowance, cost in wanted if allowance]
        clock = asyncio.get_running_loop().time
        self._rate_waiters += 1
        try:
            async with self._turn:
                while (delay := max(allowance.delay(clock()) for allowance, _ in costs)) > 1e-3:
                    await self._sleep(min(delay, 0.25))  # A reply may hand tokens back meanwhile.
                for allowance, cost in costs:
                    allowance.spend(cost, clock())
        finally:
            self._rate_waiters -= 1
        return tokens

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopped.wait()
        self._raise_if_stopped()

    def _raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise ModelStopped(self._why_stopped)
