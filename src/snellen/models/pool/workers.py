"""Starts the workers, sends them requests, and replaces those that die."""

import asyncio
import logging
import math
import time
from contextlib import suppress

from snellen.core.call import Reply, Request
from snellen.core.errors import CallFailed, InputError, ModelStopped
from snellen.models.pool.backlog import Backlog, PendingRequest, WorkerQueue
from snellen.models.pool.cluster import Worker, WorkerDied
from snellen.models.pool.inlining import ImageInliner
from snellen.models.pool.recipes import Recipe
from snellen.models.pool.shares import Share

log = logging.getLogger("snellen")

PLACEMENT_TIMEOUT = 120.0
"""Seconds to wait for room on the cluster, while no worker runs."""
MAX_CRASHES = 5
"""When this many requests kill their workers with no reply between, the model is at fault."""


class WorkerPool:
    def __init__(self, recipe: Recipe, workers: int, share: Share) -> None:
        self._recipe, self._share = recipe, share
        self._backlog, self._inliner = Backlog(), ImageInliner()
        self._open: set[PendingRequest] = set()
        self._wakers: set[asyncio.Event] = set()
        self._left = workers
        self._running = self._crashing_requests = 0
        self._last_running = time.monotonic()
        self._stopped: Exception | None = None
        self._has_loaded = False
        self._slots = [asyncio.create_task(self._run_slot()) for _ in range(workers)]

    async def answer(self, request: Request) -> Reply:
        if self._stopped:
            raise self._stopped
        pending = PendingRequest(request, asyncio.get_running_loop().create_future())
        self._open.add(pending)
        self._queue(pending)
        try:
            return await pending.reply
        finally:
            self._open.discard(pending)

    async def close(self) -> None:
        self._stop(ModelStopped("the workers were shut down"))
        await asyncio.wait(self._slots)

    def _queue(self, pending: PendingRequest) -> None:
        self._backlog.add(pending)
        self._wake()

    def _wake(self) -> None:
        for waker in self._wakers:
            waker.set()

    def _stop(self, why: Exception) -> None:
        if self._stopped:
            return
        self._stopped = why
        for pending in self._open:
            _settle(pending, why)
        for slot in self._slots:
            slot.cancel()

    async def _run_slot(self) -> None:
        """Keep one worker running. If the last slot gives up, all waiting requests fail."""
        try:
            await self._restart_worker()
        except Exception as error:
            self._left -= 1
            if self._left:
                log.warning("a worker can't start: %s", error)
                self._wake()
            else:
                bad_input = isinstance(error, InputError) and not self._has_loaded
                kind = InputError if bad_input else ModelStopped
                self._stop(kind(f"no worker can start: {error}"))

    async def _restart_worker(self) -> None:
        failed_starts = 0
        while not self._stopped:  # A task group drops a cancellation that comes with a death.
            worker = Worker(self._share)
            try:
                await self._run(worker)
                failed_starts = 0
            except WorkerDied as death:
                failed_starts += 1
                if failed_starts == 2:
                    raise WorkerDied(f"it died twice while loading: {death}") from None
            finally:
                worker.kill()

    async def _run(self, worker: Worker) -> None:
        """Return when the worker dies while answering. Raise if it fails before that."""
        await self._wait_for_room(worker)
        self._running += 1
        try:
            queue = WorkerQueue(await worker.load(self._recipe))
            self._has_loaded = True
            await self._feed(worker, queue)
        finally:
            self._running -= 1
            self._last_running = time.monotonic()

    async def _wait_for_room(self, worker: Worker) -> None:
        placed = asyncio.ensure_future(worker.ping())
        try:
            while not (await asyncio.wait([placed], timeout=1))[0]:
                if not self._running and time.monotonic() - self._last_running > PLACEMENT_TIMEOUT:
                    share = f"cores: {self._share.cores:g}, GPUs: {self._share.gpus:g}"
                    why = f"no node has had room for one ({share}) for {PLACEMENT_TIMEOUT:.0f} s"
                    self._stop(ModelStopped(f"no worker can start: {why}. See `ray status`."))
            placed.result()
        finally:
            placed.cancel()

    async def _feed(self, worker: Worker, queue: WorkerQueue) -> None:
        waker = asyncio.Event()
        self._wakers.add(waker)
        self._backlog.queues.append(queue)
        try:
            async with asyncio.TaskGroup() as calls:
                while True:
                    # Near the end a full queue would leave the others idle.
                    fair_share = math.ceil(len(self._open) / self._left)
                    while pending := self._backlog.take(queue, fair_share):
                        queue.requests.add(pending)
                        calls.create_task(self._ask(worker, queue, pending, waker))
                    await waker.wait()
                    waker.clear()
        except* WorkerDied as deaths:
            log.warning("a worker died, and its requests go to others: %s", deaths.exceptions[0])
        finally:
            self._wakers.discard(waker)
            self._backlog.queues.remove(queue)
            for pending in queue.requests:
                if not pending.reply.done():
                    pending.suspect = True
                    self._backlog.add(pending)
            self._wake()

    async def _ask(
        self, worker: Worker, queue: WorkerQueue, pending: PendingRequest, waker: asyncio.Event
    ) -> None:
        if pending.suspect:
            await worker.ping()  # A worker that was dead already is no evidence.
        try:
            _settle(pending, await worker.answer(await self._inliner.inline(pending.request)))
            self._crashing_requests = 0
        except WorkerDied as death:
            if pending.suspect:
                self._fail_request(pending, death)
            raise
        except Exception as error:
            _settle(pending, error)
        queue.requests.remove(pending)
        waker.set()

    def _fail_request(self, pending: PendingRequest, death: WorkerDied) -> None:
        _settle(pending, CallFailed(f"its worker died twice: {death}"))
        self._crashing_requests += 1
        if self._crashing_requests == MAX_CRASHES:
            self._stop(
                ModelStopped(f"{MAX_CRASHES} requests in a row killed their workers: {death}")
            )


def _settle(pending: PendingRequest, outcome: Reply | Exception) -> None:
    with suppress(asyncio.InvalidStateError):  # The caller was cancelled.
        if isinstance(outcome, Exception):
            pending.reply.set_exception(outcome)
        else:
            pending.reply.set_result(outcome)
