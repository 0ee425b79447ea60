"""Brings an unfinished run up to date with the calls recorded since its file was written."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from snellen.answers.registry import KINDS, kinds_in
from snellen.calls.caller import Caller
from snellen.calls.tally import Tally
from snellen.core.call import Call
from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.model import Model
from snellen.core.options import Execution
from snellen.core.registry import Name
from snellen.core.result import MISSING, Attempt, Result, RunHead
from snellen.running.judge import TRIES, Judge, absent_judge
from snellen.running.rescore import reassessed
from snellen.scoring.assess import Assessor
from snellen.store.calls import CallLog

log = logging.getLogger("snellen")


class _CommandReplay(Caller):
    """Finds what the command that began at `started` got, its failures included."""

    def __init__(self, model: Model, store: Path, started: float) -> None:
        super().__init__(model, Execution(store=store))
        self.opened = started

    def recorded(self, key: str, since: float | None = None) -> Call | None:
        return super().recorded(key, since) or self.log.failure(key, self.opened)


def caught_up(store: Path, head: RunHead, results: list[Result]) -> tuple[RunHead, list[Result]]:
    """Add the replies, failures and verdicts. A reply that can't be scored here stays pending."""
    calls, assessor = CallLog(store, head.model, log.warning), _assessor(head, results)
    judge, made = None, head.made
    if assessor and head.protocol.rubric and (model := absent_judge(store, head.protocol)):
        caller = _CommandReplay(model, store, head.started)
        judge = Judge(head.protocol, caller, Tally(head.fresh_since))

    def with_call(case: Case, attempt: Attempt) -> Attempt:
        nonlocal made
        key = attempt.key
        call = calls.find(key, head.to_ask_again.get(key, head.fresh_since))
        if call is None and attempt.status == "pending":
            call = calls.failure(key, head.started)
        if call is None:
            return attempt
        made += 1
        if assessor:
            return assessor.assess(case, key, call)
        return Attempt(key=key, status="pending" if call.reply else "failed", call=call)

    def latest(case: Case, saved: Attempt) -> Attempt:
        nonlocal made
        if saved.status not in MISSING:
            return saved
        had_reply = bool(saved.call and saved.call.reply)
        attempt = saved if had_reply else with_call(case, saved)
        if not (judge and assessor and attempt.call and attempt.status == "pending"):
            return attempt
        verdicts = judge.recorded(case, attempt, max_tries=TRIES)
        new = sum(call.at >= head.started for each in verdicts for call in each.calls)
        if not verdicts or (had_reply and not new):  # The command passed over those, for --fresh.
            return attempt
        made += new
        return assessor.assess(case, attempt.key, attempt.call, verdicts)

    results = [Result(r.case, tuple(latest(r.case, a) for a in r.attempts)) for r in results]
    if assessor and made > head.made and head.protocol.guess != "never":
        results = reassessed(results, head.protocol)
    return replace(head, made=made), results


def _assessor(head: RunHead, results: Sequence[Result]) -> Assessor | None:
    """None if a plug-in is missing, or for a user's scorer: opening a run never runs their code."""
    known = all(kind.name in KINDS for kind in kinds_in(result.case for result in results))
    if known and not Name.parse(head.protocol.scorer).function:
        with suppress(InputError):
            return Assessor(head.protocol)
    return None
