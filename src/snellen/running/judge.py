"""Gets a judge's verdicts. Each verdict is an ordinary recorded call."""

import logging
import math
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path

from snellen.calls.caller import Caller
from snellen.calls.claiming import is_served, verdict_key
from snellen.calls.steps import replay_steps, run_steps
from snellen.calls.tally import Tally
from snellen.core.call import Call, Reply, Request
from snellen.core.errors import ModelStopped
from snellen.core.item import Case
from snellen.core.model import Model, ModelCard
from snellen.core.protocol import Protocol
from snellen.core.result import Attempt, Verdict
from snellen.parsing.verdicts import read_verdict
from snellen.running.stages import Stage, run_stages
from snellen.scoring.rubric import judged_text, verdict_request
from snellen.store.cards import read_card

TRIES = 3
"""The most new calls that one command makes for one verdict."""


def warn_if_contestant(judge: ModelCard, model: ModelCard) -> None:
    if judge.label.partition(",")[0] == model.label.partition(",")[0] or judge.id == model.id:
        logging.getLogger("snellen").warning(
            "%s is both contestant and judge, and models tend to favour their own replies",
            model.label,
        )


class _RecordedJudge:
    """A judge that the command doesn't name. Only its recorded verdicts are available."""

    def __init__(self, card: ModelCard) -> None:
        self.card = card

    async def answer(self, request: Request) -> Reply:
        raise ModelStopped("some verdicts aren't on record. To ask for them, name it with --judge.")

    async def close(self) -> None:
        pass


def absent_judge(store: Path, protocol: Protocol) -> Model | None:
    """Return a stand-in for the protocol's judge, if the store has calls of it."""
    card = read_card(store, protocol.judge) if protocol.judge else None
    return _RecordedJudge(card) if card else None


class Judge:
    def __init__(self, protocol: Protocol, caller: Caller, tally: Tally) -> None:
        assert protocol.rubric is not None
        self.caller = caller
        self._rubric = protocol.rubric
        self._repeats = protocol.judge_repeats
        self._tally = tally

    @property
    def stopped(self) -> str | None:
        why = self.caller.stopped
        return why and f"the judge {self.caller.card.label}: {why}"

    def recorded(
        self, case: Case, attempt: Attempt, max_tries: float = math.inf
    ) -> tuple[Verdict, ...]:
        """All of the attempt's verdicts if they are on record, and otherwise none."""
        verdicts = [
            replay_steps(self._steps(case, attempt, repeat, max_tries), self._find)
            for repeat in range(self._repeats)
        ]
        found = tuple(verdict for verdict in verdicts if verdict)
        if len(found) < self._repeats:
            return ()
        for call in (call for verdict in found for call in verdict.calls):
            self._tally.count(call, made=False)
        return found

    async def verdicts(self, case: Case, attempt: Attempt) -> tuple[Verdict, ...]:
        ask = partial(self._tally.ask, self.caller)
        repeats = (self._steps(case, attempt, repeat) for repeat in range(self._repeats))
        return tuple([await run_steps(steps, ask) for steps in repeats])

    def ask_all(
        self,
        work: Sequence[tuple[Case, Attempt]],
        assess: Callable[[Case, Attempt, tuple[Verdict, ...]], Attempt],
    ) -> list[Attempt]:
        """Judge existing replies. If the judge stops, the remaining attempts are unchanged."""
        attempts = [attempt for _, attempt in work]

        async def ask(at: int) -> Attempt:
            attempts[at] = assess(*work[at], await self.verdicts(*work[at]))
            return attempts[at]

        keys = [verdict_key(self.caller, each.key) for each in attempts if is_served(self.caller)]
        run_stages(Stage(self.caller, range(len(work)), ask), claims=keys)
        return attempts

    def _find(self, request: Request) -> Call | None:
        return self.caller.recorded(request.key(self.caller.model_id), self._tally.since)

    def _steps(
        self, case: Case, attempt: Attempt, repeat: int, max_tries: float = TRIES
    ) -> Generator[Request, Call, Verdict]:
        """Ask until a verdict can be read. Tries of earlier commands don't count to `max_tries`."""
        calls: list[Call] = []
        while True:
            call = yield verdict_request(self._rubric, case, attempt, repeat, len(calls))
            calls.append(call)
            value = self._read(call, case, attempt)
            tries = sum(each.at >= self.caller.opened for each in calls)
            if value is not None or call.reply is None or tries >= max_tries:
                return Verdict(value, tuple(calls))

    def _read(self, call: Call, case: Case, attempt: Attempt) -> float | str | None:
        if call.reply is None or call.reply.finish == "refused":
            return None
        return read_verdict(
            call.reply.text,
            self._rubric,
            case.item.options,
            cut_off=call.reply.finish == "length",
            reply=judged_text(self._rubric, attempt),
        )
