"""Calls to the drafting model, which go on in the background while the page polls."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

_WAIT_SECONDS = 0.05
"""Enough for a recorded reply. A browser has six connections, and saving needs one of them."""


class ModelJobs:
    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[object]] = {}

    async def poll(self, key: str, start: Callable[[], Coroutine[Any, Any, object]]) -> object:
        """Return the job's result, or None while it runs. The first poll starts it."""
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(start())
            await asyncio.wait([self._tasks[key]], timeout=_WAIT_SECONDS)
        task = self._tasks.get(key)
        return self._tasks.pop(key).result() if task and task.done() else None

    async def cancel_all(self) -> None:
        tasks, self._tasks = self._tasks.values(), {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
