"""Opening a stored run."""

import logging
from pathlib import Path

from msgspec.structs import replace

from snellen.answers.registry import KINDS, kinds_in
from snellen.core.errors import InputError
from snellen.core.registry import Name
from snellen.core.result import MISSING, Attempt, Result, RunHead
from snellen.results.run import Run
from snellen.running.rescore import reassessed
from snellen.scoring.assess import Assessor
from snellen.store.calls import CallLog
from snellen.store.runs import find_run, read_head, read_run

log = logging.getLogger("snellen")


def load_run(store: Path, name: str | None) -> Run:
    """Open a run. One that was killed, or is still going, gets the replies recorded since."""
    head, results = read_run(store, find_run(store, name, log.warning), log.warning)
    if head.unfinished and not Name.parse(head.protocol.scorer).function:
        head, results = _caught_up(store, head, results)
    run = Run(head, results)
    if head.protocol.tools:
        run.without_tools = _without_tools(store, run)
    return run


def _without_tools(store: Path, run: Run) -> Run | None:
    # Without the tool, the box convention is part of a run only if its items ask for boxes.
    heads = (
        replace(run.head, protocol=run.protocol.without_tools(), box=box)
        for box in (run.head.box, None)
    )
    found = next((head.id for head in heads if read_head(store, head.id)), None)
    return load_run(store, found) if found else None


def _caught_up(store: Path, head: RunHead, results: list[Result]) -> tuple[RunHead, list[Result]]:
    if any(kind.name not in KINDS for kind in kinds_in(result.case for result in results)):
        return head, results
    calls = CallLog(store, head.model, log.warning)
    try:
        assessor = Assessor(head.protocol)
    except InputError:
        return head, results
    made = head.made

    def latest(result: Result, attempt: Attempt) -> Attempt:
        nonlocal made
        since = head.to_ask_again.get(attempt.key, head.fresh_since)
        if (
            attempt.status in MISSING
            and not (attempt.call and attempt.call.reply)
            and (call := calls.find(attempt.key, since))
        ):
            made += 1
            return assessor.assess(result.case, attempt.key, call)
        return attempt

    results = [Result(r.case, tuple(latest(r, a) for a in r.attempts)) for r in results]
    if made > head.made and head.protocol.guess != "never":
        results = reassessed(results, head.protocol)
    return replace(head, made=made), results
