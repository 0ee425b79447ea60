"""Works through lists of things to ask, with claims, events for observers, and closing."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from snellen.calls.caller import Caller
from snellen.calls.claiming import claimed
from snellen.calls.tasks import block_on, together
from snellen.core.errors import ModelStopped
from snellen.core.result import Attempt
from snellen.running.observer import reporting

T = TypeVar("T")


@dataclass(frozen=True)
class Stage(Generic[T]):
    caller: Caller
    work: Iterable[T]
    """Read when the stage starts, so a generator may depend on earlier stages."""
    ask: Callable[[T], Awaitable[Attempt]]
    label: str = ""
    """By default, the model's."""


def run_stages(*stages: Stage[Any], claims: Iterable[str]) -> None:
    """Run the stages in order, once no other command is paying for the keys in `claims`."""
    callers = [stage.caller for stage in stages]

    async def run_all() -> None:
        try:
            for stage in stages:
                work = list(stage.work)
                with reporting(stage.label or stage.caller.card.label, len(work)) as report:
                    await work_through(work, stage.ask, stage.caller.workers, report)
                if (done := callers.pop(0)) not in callers:
                    await done.close()  # The next local model needs the memory.
        finally:
            for caller in callers:
                await caller.close()

    with claimed(claims, callers):
        block_on(run_all())


async def work_through(
    work: Sequence[T],
    ask: Callable[[T], Awaitable[Attempt]],
    workers: int,
    report: Callable[[Attempt], None],
) -> None:
    """Ask concurrently. Work that needs a stopped model is skipped; calls in flight finish."""
    waiting = iter(work)

    async def worker() -> None:
        for each in waiting:
            with suppress(ModelStopped):
                report(await ask(each))

    await together(worker() for _ in range(min(workers, len(work))))
