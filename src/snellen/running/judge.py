"""A judge at work. Each verdict is an ordinary recorded call."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from snellen.calls.caller import Caller
from snellen.calls.claiming import is_served, verdict_key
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
"""New calls, in one command, for a verdict that can't be read."""


def warn_if_contestant(judge: ModelCard, model: ModelCard) -> None:
    if judge.label.partition(",")[0] == model.label.partition(",")[0] or judge.id == model.id:
        logging.getLogger("snellen").warning(
            "%s is both contestant and judge, and models tend to favour their own replies",
            model.label,
        )


class _Absent:
    """Stands for a judge that the command doesn't name. Only its recorded verdicts can be had."""

    def __init__(self, card: ModelCard) -> None:
        self.card = card

    async def answer(self, request: Request) -> Reply:
        raise ModelStopped("some verdicts aren't on record. To ask for them, name it with --judge.")

    async def close(self) -> None:
        pass


def absent_judge(store: Path, protocol: Protocol) -> Model | None:
    """None unless the store has calls of the protocol's judge."""
    card = read_card(store, protocol.judge) if protocol.judge else None
    return _Absent(card) if card else None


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

    def recorded(self, case: Case, attempt: Attempt) -> tuple[Verdict, ...]:
        """All of the attempt's verdicts if they are on record, and otherwise none."""
        verdicts = [self._on_record(case, attempt, repeat) for repeat in range(self._repeats)]
        found = tuple(verdict for verdict in verdicts if verdict)
        if len(found) < self._repeats:
            return ()
        for call in (call for verdict in found for call in verdict.calls):
            self._tally.count(call, made=False)
        return found

    async def verdicts(self, case: Case, attempt: Attempt) -> tuple[Verdict, ...]:
        return tuple([await self._ask(case, attempt, repeat) for repeat in range(self._repeats)])

    def ask_all(
        self,
        work: Sequence[tuple[Case, Attempt]],
        assess: Callable[[Case, Attempt, tuple[Verdict, ...]], Attempt],
    ) -> list[Attempt]:
        """Judges replies that are at hand. Those that a stop leaves unjudged stay as they are."""
        attempts = [attempt for _, attempt in work]

        async def ask(at: int) -> Attempt:
            attempts[at] = assess(*work[at], await self.verdicts(*work[at]))
            return attempts[at]

        keys = [verdict_key(self.caller, each.key) for each in attempts if is_served(self.caller)]
        run_stages(Stage(self.caller, range(len(work)), ask), claims=keys)
        return attempts

    def _on_record(self, case: Case, attempt: Attempt, repeat: int) -> Verdict | None:
        calls: list[Call] = []
        for _, key in self._tries(case, attempt, repeat):
            if (call := self.caller.recorded(key, self._tally.since)) is None:
                break
            calls.append(call)
            if (value := self._read(call, case, attempt)) is not None:
                return Verdict(value, tuple(calls))
        return None

    async def _ask(self, case: Case, attempt: Attempt, repeat: int) -> Verdict:
        """Unreadable verdicts of earlier commands are passed over, so that a rerun tries anew."""
        calls: list[Call] = []
        value, new = None, 0
        for request, key in self._tries(case, attempt, repeat):
            call, made = await self.caller.ask(request, key, self._tally.since)
            self._tally.count(call, made)
            calls.append(call)
            new += call.at >= self.caller.opened
            value = self._read(call, case, attempt)
            if value is not None or call.reply is None or new >= TRIES:
                break
        return Verdict(value, tuple(calls))

    def _tries(self, case: Case, attempt: Attempt, repeat: int) -> Iterator[tuple[Request, str]]:
        for again in count():
            request = verdict_request(self._rubric, case, attempt, repeat, again)
            yield request, request.key(self.caller.model_id)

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
