"""A team's caller: each inner call goes through the member's own."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial

from msgspec.structs import replace

from snellen.calls.caller import Caller
from snellen.calls.memory import MemoryScheduler
from snellen.calls.steps import CompoundCall, run_steps
from snellen.calls.tasks import gather_all
from snellen.core.call import Call, InnerCall, Reply, Request
from snellen.core.errors import CallFailed, ModelStopped
from snellen.core.options import Execution
from snellen.core.team import Assignment, Member, Team
from snellen.scoring.spending import bills, total_cost

ITEMS_PER_TURN = 4096
"""How many items a team has in progress when its members take turns in memory."""


class TeamCaller(Caller):
    def __init__(
        self, team: Team, members: dict[str, Caller], execution: Execution, memory: MemoryScheduler
    ) -> None:
        super().__init__(team, execution)
        self.team = team
        self.members = members
        self._unfinished: dict[str, Call] = {}
        self._memory = memory
        self._memory.take_turns |= team.take_turns
        for leaf in self.leaf_callers:
            leaf.memory = self._memory
        self._usual_workers = max(leaf.workers for leaf in self.leaf_callers)
        self._slots = asyncio.Semaphore(self._usual_workers)

    @property
    def workers(self) -> int:
        may_take_turns = sum(leaf.card.local for leaf in self.leaf_callers) > 1
        return ITEMS_PER_TURN if may_take_turns else self._usual_workers

    @property
    def leaf_callers(self) -> list[Caller]:
        return list(
            dict.fromkeys(p for member in self.members.values() for p in member.leaf_callers)
        )

    def billed_so_far(self, key: str, since: float | None) -> Call | None:
        return self._unfinished.get(key) or super().billed_so_far(key, since)

    async def close(self) -> None:
        self.log.close()
        for member in self.members.values():
            await member.close()

    def _repriced(self, call: Call) -> Call:
        if call.reply is None or call.cost is not None:
            return call
        inner = tuple(map(self._inner_repriced, call.inner))
        return replace(call, inner=inner, cost=total_cost(inner))

    def _inner_repriced(self, inner: InnerCall) -> InnerCall:
        found = (call for leaf in self.leaf_callers if (call := leaf.recorded(inner.key)))
        if inner.cost is None and (call := next(found, None)):
            return replace(inner, cost=total_cost(bills([call])))
        return inner

    async def _make(self, request: Request, key: str, since: float | None) -> Call:
        async with self._slots:
            if not self._memory.take_turns:
                return await self._run_team(request, key, since)
        # The more items are under way, the more work a member has in its turn.
        return await self._run_team(request, key, since)

    async def _run_team(self, request: Request, key: str, since: float | None) -> Call:
        compound = CompoundCall(key)

        async def ask_member(member: Member, request: Request) -> Call:
            name, caller = member.name, self.members[member.name]
            try:
                call, made = await caller.ask(request, request.key(caller.model_id), since)
            except ModelStopped as stop:
                self.stopped = self.stopped or f"{name}: {stop}"
                raise ModelStopped(self.stopped) from None
            compound.add(call, made, name, free=caller.card.local)
            return call if call.reply else replace(call, error=f"{name}: {call.error}")

        async def ask_round(assignments: Sequence[Assignment]) -> list[Reply]:
            if self.stopped:
                raise ModelStopped(self.stopped)
            return compound.end_round(await gather_all(ask_member(*each) for each in assignments))

        try:
            return compound.with_reply(await run_steps(self.team.steps(request), ask_round))
        except CallFailed as failure:
            return compound.without_reply(str(failure))
        except ModelStopped:
            self._unfinished[key] = compound.without_reply()
            raise


def first_calls(
    caller: Caller, key: str, request: Callable[[], Request]
) -> Iterator[tuple[Caller, str, Callable[[], Request]]]:
    """Yield the call itself or, for a team, the member calls that depend on no reply."""
    if not isinstance(caller, TeamCaller):
        yield caller, key, request
        return
    for member, inner in next(caller.team.steps(request())):
        asked = caller.members[member.name]
        yield from first_calls(asked, inner.key(asked.model_id), partial(copy, inner))
