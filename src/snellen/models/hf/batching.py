"""Concurrent requests become batches. One thread prepares inputs while another computes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from snellen.core.call import Reply, Request
from snellen.core.errors import CallFailed
from snellen.core.model import ModelCard
from snellen.models.background import in_background
from snellen.models.hf.options import HfOptions

if TYPE_CHECKING:
    from snellen.models.hf.runner import PreparedRequest, Runner

Waiting = list[tuple["PreparedRequest", asyncio.Future[Reply]]]

# A CPU gains nothing from reading images together, and replies arrive only as a batch ends.
_CPU_IMAGES = 4


class LocalModel:
    def __init__(
        self,
        card: ModelCard,
        load: Callable[[], "Runner"],
        options: HfOptions,
        *,
        owns_weights: bool,
    ) -> None:
        self.card = card
        self._load = load
        self._owns_weights = owns_weights
        self._size = options.batch
        self._images = _CPU_IMAGES if options.device == "cpu" and not options.batch_size else None
        self._loading: Future[Runner] | None = None
        self._preparer = ThreadPoolExecutor(1, "snellen-prepare")
        self._computer = ThreadPoolExecutor(1, "snellen-compute")
        self._preparing = 0
        self._waiting: Waiting = []
        self._serving: asyncio.Task[None] | None = None

    async def answer(self, request: Request) -> Reply:
        runner = await self._runner()
        loop = asyncio.get_running_loop()
        reply: asyncio.Future[Reply] = loop.create_future()
        self._preparing += 1
        try:
            job = await loop.run_in_executor(self._preparer, runner.prepare, request)
            self._waiting.append((job, reply))
        except Exception as error:
            raise _failure(error) from error
        finally:
            self._preparing -= 1
            if self._serving is None or self._serving.done():
                self._serving = loop.create_task(self._serve(runner))
        return await reply

    async def close(self) -> None:
        for _, reply in self._waiting:
            reply.cancel()
        if self._serving and not self._serving.done():
            self._serving.cancel()
            await asyncio.wait([self._serving])
        loaded = bool(self._loading and self._loading.done() and not self._loading.exception())
        self._loading, self._serving, self._waiting = None, None, []
        # Wait behind an abandoned batch, until it has put the network back as it was.
        await asyncio.wrap_future(self._computer.submit(lambda: None))
        if loaded and self._owns_weights:
            from snellen.models.hf.runner import release_memory

            release_memory()

    async def _runner(self) -> "Runner":
        if self._loading is None:
            self._loading = in_background(self._load)
        if self._loading.done():
            return self._loading.result()
        return await asyncio.wrap_future(self._loading)

    async def _serve(self, runner: "Runner") -> None:
        """Compute batches until the rest could still be joined by requests in preparation."""
        while True:
            self._waiting = [entry for entry in self._waiting if not entry[1].done()]
            count = self._batch_length()
            if not count or (self._preparing and count == len(self._waiting) < self._size):
                return
            batch, self._waiting = self._waiting[:count], self._waiting[count:]
            try:
                await self._compute(runner, batch)
            finally:
                for _, reply in batch:
                    reply.cancel()

    def _batch_length(self) -> int:
        images = set()
        for count, (job, _) in enumerate(self._waiting[: self._size]):
            images.add(job.prompt.images)
            if self._images and len(images - {""}) > self._images:
                return count
        return min(len(self._waiting), self._size)

    async def _compute(self, runner: "Runner", batch: Waiting) -> None:
        """A batch that fails is split, until the request at fault fails alone."""
        from snellen.models.hf.runner import out_of_memory

        def abandoned() -> bool:
            return all(reply.done() for _, reply in batch)

        def attempt() -> list[Reply] | CallFailed:
            try:
                return runner.answer([job for job, _ in batch], abandoned)
            except Exception as error:  # its traceback holds the batch's tensors: let it go
                failure, full = _failure(error), out_of_memory(error)
            if full:
                runner.free_memory()
                if len(batch) > 1:
                    self._size = min(self._size, (len(batch) + 1) // 2)
            return failure

        outcome = await asyncio.wrap_future(self._computer.submit(attempt))
        if abandoned():
            return
        if not isinstance(outcome, CallFailed):
            for (_, reply), answer in zip(batch, outcome, strict=True):
                if not reply.done():
                    reply.set_result(answer)
        elif len(batch) == 1:
            batch[0][1].set_exception(outcome)
        else:
            left, half = batch, (len(batch) + 1) // 2
            while left:
                count = min(half, self._size)
                await self._compute(runner, left[:count])
                left = left[count:]


def _failure(error: Exception) -> CallFailed:
    if isinstance(error, CallFailed):
        return type(error)(str(error))
    return CallFailed(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
