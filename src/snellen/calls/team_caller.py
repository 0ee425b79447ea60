"""A team's caller: each inner call goes through the member's own."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial

from msgspec.structs import replace

from snellen.calls.caller import Caller, failed_call
from snellen.calls.memory import Memory
from snellen.core.call import Call, InnerCall, Reply, Request, total_usage
from snellen.core.errors import CallFailed, ModelStopped
from snellen.core.options import Execution
from snellen.core.team import Assignment, Team
from snellen.scoring.spending import bills, total_cost

ITEMS_A_TURN = 4096
"""How many items a team has under way when its members take turns in memory."""


class TeamCaller(Caller):
    def __init__(
        self, team: Team, members: dict[str, Caller], execution: Execution, memory: Memory
    ) -> None:
        super().__init__(team, execution)
        self.team = team
        self.members = members
        self._unfinished: dict[str, Call] = {}
        self._memory = memory
        self._memory.take_turns |= team.take_turns
        for party in self.parties:
            party.memory = self._memory
        self._usual_workers = max(party.workers for party in self.parties)
        self._places = asyncio.Semaphore(self._usual_workers)

    @property
    def workers(self) -> int:
        may_take_turns = sum(party.card.local for party in self.parties) > 1
        return ITEMS_A_TURN if may_take_turns else self._usual_workers

    @property
    def parties(self) -> list[Caller]:
        return list(dict.fromkeys(p for member in self.members.values() for p in member.parties))

    def billed_so_far(self, key: str, since: float | None) -> Call | None:
        return self._unfinished.get(key) or super().billed_so_far(key, since)

    async def close(self) -> None:
        self.log.close()
        for member in self.members.values():
            await member.close()

    def _priced_anew(self, call: Call) -> Call:
        if call.reply is None or call.cost is not None:
            return call
        inner = tuple(map(self._inner_priced_anew, call.inner))
        return replace(call, inner=inner, cost=total_cost(inner))

    def _inner_priced_anew(self, inner: InnerCall) -> InnerCall:
        found = (call for party in self.parties if (call := party.recorded(inner.key)))
        if inner.cost is None and (call := next(found, None)):
            return replace(inner, cost=total_cost(bills([call])))
        return inner

    async def _make(self, request: Request, key: str, since: float | None) -> Call:
        async with self._places:
            if not self._memory.take_turns:
                return await self._confer(request, key, since)
        # The more items are under way, the more work a member has in its turn.
        return await self._confer(request, key, since)

    async def _confer(self, request: Request, key: str, since: float | None) -> Call:
        inner: dict[str, InnerCall] = {}
        steps: list[list[Call]] = []

        async def ask(assignments: Sequence[Assignment]) -> list[Reply]:
            if self.stopped:
                raise ModelStopped(self.stopped)
            asking = (self._ask_member(each, since, inner) for each in assignments)
            # The others end before one's failure is raised: they are paid for.
            outcomes = await asyncio.gather(*asking, return_exceptions=True)
            if errors := [each for each in outcomes if isinstance(each, BaseException)]:
                raise min(errors, key=lambda error: isinstance(error, CallFailed))
            steps.append([each for each in outcomes if isinstance(each, Call)])
            return [call.reply for call in steps[-1] if call.reply]

        try:
            reply = await self.team.confer(request, ask)
        except CallFailed as failure:
            return replace(failed_call(key, failure), inner=tuple(inner.values()))
        except ModelStopped:
            self._unfinished[key] = Call(key=key, at=time.time(), inner=tuple(inner.values()))
            raise
        notes = (n for step in steps for call in step if call.reply for n in call.reply.notes)
        reply = replace(
            reply,
            usage=total_usage(each.usage for each in inner.values()),
            notes=tuple(dict.fromkeys((*reply.notes, *notes))),
        )
        return Call(
            key=key,
            at=time.time(),
            reply=reply,
            # From the records, so that a reused reply doesn't make the team look fast.
            seconds=round(sum(max(call.seconds or 0 for call in step) for step in steps), 3),
            cost=total_cost(inner.values()),
            inner=tuple(inner.values()),
        )

    async def _ask_member(
        self, assignment: Assignment, since: float | None, inner: dict[str, InnerCall]
    ) -> Call:
        name, request = assignment[0].name, assignment[1]
        caller = self.members[name]
        try:
            call, made = await caller.ask(request, request.key(caller.model_id), since)
        except ModelStopped as stop:
            self.stopped = self.stopped or f"{name}: {stop}"
            raise ModelStopped(self.stopped) from None
        billed = bills([call])
        usage = total_usage(each.usage for each in billed)
        cost = total_cost(billed) if billed and not caller.card.local else 0.0
        own = InnerCall(member=name, key=call.key, at=call.at, made=made, usage=usage, cost=cost)
        for each in call.inner or (own,):
            if each.key not in inner or (made and each.made):
                inner[each.key] = replace(each, member=name, made=made and each.made)
        if call.reply is None:
            raise CallFailed(f"{name}: {call.error}")
        return call


def first_calls(
    caller: Caller, key: str, request: Callable[[], Request]
) -> Iterator[tuple[Caller, str, Callable[[], Request]]]:
    """The call itself or, for a team, those of its members' that depend on no reply."""
    if not isinstance(caller, TeamCaller):
        yield caller, key, request
        return
    for member, inner in caller.team.first_calls(request()):
        asked = caller.members[member.name]
        yield from first_calls(asked, inner.key(asked.model_id), partial(copy, inner))
