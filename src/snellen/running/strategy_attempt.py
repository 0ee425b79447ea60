"""One attempt under a strategy. Only its steps are recorded calls; the whole is replayed."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from snellen.asking.strategy import STRATEGIES, Steps, Task
from snellen.calls.caller import Caller
from snellen.calls.steps import CompoundCall, replay_steps, run_steps
from snellen.calls.tally import Tally
from snellen.calls.tasks import gather_all
from snellen.core.call import Call, Reply, Request, Step
from snellen.core.errors import CallFailed, ModelStopped
from snellen.core.hashing import digest


class StrategyAttempt:
    """For one use: call either `recorded` or `ask`, once."""

    def __init__(self, name: str, task: Task, caller: Caller, tally: Tally) -> None:
        self._name, self._task, self._caller, self._tally = name, task, caller, tally
        self._strategy = STRATEGIES.find(name)
        self.key = digest(name, task.request.key(caller.model_id))
        self._compound = CompoundCall(self.key)
        is_tool = self._strategy.is_tool
        self._max_calls = task.protocol.max_steps + 1 if is_tool else self._strategy.max_calls
        self.calls_left = self._max_calls
        self.requests: dict[str, Request] = {}
        """By key, all that the strategy has asked for so far."""

    def recorded(self) -> Call | None:
        """Replay the strategy. Return None if a step isn't on record."""
        try:
            reply = replay_steps(self._steps(), self._find_round)
        except CallFailed as failure:
            return self._with_steps(self._compound.without_reply(str(failure)))
        return self._with_steps(self._compound.with_reply(reply)) if reply else None

    def billed_so_far(self) -> Call | None:
        """Return the steps and failed tries that an unfinished attempt has paid for, if any."""
        self.recorded()
        call = self._compound.without_reply()
        return call if call.inner else None

    async def ask(self) -> Call:
        """Make the steps that aren't on record, and count them all."""
        try:
            call = self._compound.with_reply(await run_steps(self._steps(), self._ask_round))
        except CallFailed as failure:
            call = self._compound.without_reply(str(failure))
        except ModelStopped:
            if (unfinished := self._compound.without_reply()).inner:
                self._tally.count(unfinished, made=True)
            raise
        self._tally.count(call, made=bool(call.inner))
        return self._with_steps(call)

    def _steps(self) -> Steps:
        """A fault in the strategy fails this attempt alone."""
        try:
            reply = yield from self._strategy.steps(self._task)
        except Exception as error:
            raise CallFailed(f"the strategy {self._name} raised {error!r}") from error
        if not (isinstance(reply, Reply) and self.requests):
            raise CallFailed(f"the strategy {self._name} must make a call and return a Reply")
        return reply

    def _keys_of(self, requests: Sequence[Request]) -> list[str]:
        if not (isinstance(requests, Sequence) and {*map(type, requests)} == {Request}):
            raise CallFailed(f"the strategy {self._name} must yield a list of requests")
        if len(requests) > self.calls_left:
            limit = self._max_calls
            raise CallFailed(f"the strategy {self._name} asked for more than max_calls={limit}")
        self.calls_left -= len(requests)
        keys = [request.key(self._caller.model_id) for request in requests]
        self.requests.update(zip(keys, requests, strict=True))
        return keys

    def _find_round(self, requests: Sequence[Request]) -> list[Reply] | None:
        caller, since, calls = self._caller, self._tally.since, []
        for key in self._keys_of(requests):
            if call := caller.recorded(key, since):
                calls.append(call)
            if billed := call or caller.billed_so_far(key, since):
                self._compound.add(billed, made=False)
        return self._compound.end_round(calls) if len(calls) == len(requests) else None

    async def _ask_round(self, requests: Sequence[Request]) -> list[Reply]:
        async def ask(key: str) -> Call:
            call, made = await self._caller.ask(self.requests[key], key, self._tally.since)
            self._compound.add(call, made)
            return call

        return self._compound.end_round(await gather_all(map(ask, self._keys_of(requests))))

    def _with_steps(self, whole: Call) -> Call:
        calls = [call for each in self._compound.rounds for call in each]
        reply = whole.reply
        if reply and (last := calls[-1].reply):  # A team's figures need its trace.
            reply = replace(reply, trace=last.trace | reply.trace)
        return replace(
            whole,
            at=max((call.at for call in calls), default=whole.at),
            reply=reply,
            failed_tries=tuple(each for call in calls for each in call.failed_tries),
            steps=tuple(_step(self.requests[call.key], call) for call in calls),
        )


def _step(request: Request, call: Call) -> Step:
    *before, last = request.messages
    results = takewhile(lambda turn: turn.result, reversed(before))
    content = [part for turn in (*reversed([*results]), last) for part in ("\n", *turn.content)][1:]
    prompt = "".join(part if isinstance(part, str) else f"<{part.tag}>" for part in content)
    return Step(
        key=call.key, prompt=prompt, reply=call.reply.text_with_calls if call.reply else None
    )
