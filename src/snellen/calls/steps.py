"""Calls that depend on earlier replies, for strategies, teams and judges.

Each is written as a generator that yields what to ask and is sent the outcome. The same generator
is run against the model with `run_steps`, and against the record with `replay_steps`.
"""

import time
from collections.abc import Awaitable, Callable, Generator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from snellen.core.call import Call, InnerCall, Reply, total_usage
from snellen.core.errors import CallFailed
from snellen.scoring.spending import bills, total_cost

Q = TypeVar("Q")
A = TypeVar("A")
T = TypeVar("T")


async def run_steps(steps: Generator[Q, A, T], ask: Callable[[Q], Awaitable[A]]) -> T:
    """Answer each step with `ask`, and return the generator's result."""
    try:
        wanted = next(steps)
        while True:
            wanted = steps.send(await ask(wanted))
    except StopIteration as done:
        result: T = done.value
        return result


def replay_steps(steps: Generator[Q, A, T], find: Callable[[Q], A | None]) -> T | None:
    """Like `run_steps`, but return None at the first step that `find` has no answer to."""
    try:
        wanted = next(steps)
        while (found := find(wanted)) is not None:
            wanted = steps.send(found)
    except StopIteration as done:
        result: T = done.value
        return result
    return None


class CompoundCall:
    """Collects the calls of a team or a strategy into one call, with their total usage and cost."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._inner: dict[str, InnerCall] = {}
        self.rounds: list[Sequence[Call]] = []

    def add(self, call: Call, made: bool, member: str = "", *, free: bool = False) -> None:
        """Count a call. Without `member`, a team's inner calls keep their members' names."""
        billed = bills([call])
        usage = total_usage(each.usage for each in billed)
        cost = total_cost(billed) if billed and not free else 0.0
        own = InnerCall(member=member, key=call.key, at=call.at, made=made, usage=usage, cost=cost)
        for each in call.inner or (own,):
            made_now = made and each.made
            if made_now or each.key not in self._inner:
                self._inner[each.key] = replace(each, member=member or each.member, made=made_now)

    def end_round(self, calls: Sequence[Call]) -> list[Reply]:
        """Return the replies of calls that were made side by side, or raise the first failure."""
        self.rounds.append(calls)
        for call in calls:
            if call.reply is None:
                raise CallFailed(call.error)
        return [call.reply for call in calls if call.reply]

    def without_reply(self, error: str = "") -> Call:
        """Return the calls so far, for work that failed or was stopped."""
        return Call(key=self._key, at=time.time(), error=error, inner=tuple(self._inner.values()))

    def with_reply(self, reply: Reply) -> Call:
        inner = self._inner.values()
        notes = (
            n for calls in self.rounds for call in calls if call.reply for n in call.reply.notes
        )
        reply = replace(
            reply,
            usage=total_usage(each.usage for each in inner),
            notes=tuple(dict.fromkeys((*reply.notes, *notes))),
        )
        # From the records, so that a reused reply doesn't make the whole look fast.
        seconds = sum(max(call.seconds or 0 for call in calls) for calls in self.rounds)
        return replace(
            self.without_reply(), reply=reply, seconds=round(seconds, 3), cost=total_cost(inner)
        )
