"""`--ask-again STATUS`: the recorded replies of that status aren't reused."""

import logging
import time
from collections.abc import Sequence

from snellen.core.result import MISSING
from snellen.running.job import Job


def set_aside(jobs: Sequence[Job]) -> None:
    """Make attempts of those statuses pending, and those that an interrupted command left.

    Calls are set aside by key, so all runs of the command that share a call get the new reply.
    """
    if not jobs:
        return
    callers = jobs[0].callers
    statuses = set(callers.execution.ask_again) - set(MISSING)
    left = {key: at for job in jobs if job.earlier for key, at in job.earlier.to_ask_again.items()}
    # Replies that have come since the unfinished command began aren't asked for yet again.
    since = min(left.values(), default=callers.began)
    found: dict[str, float] = {}
    for attempt in (each for job in jobs for attempts in job.attempts for each in attempts):
        call = attempt.call
        if call and (attempt.key in left or (attempt.status in statuses and call.at < since)):
            keys = (
                attempt.key,
                *(each.key for each in call.inner),
                *(each.key for each in call.steps),
            )
            found |= dict.fromkeys(keys, left.get(attempt.key, since))
    if found:
        callers.not_before |= found
        for job in jobs:
            job.look_up()


def announce(jobs: Sequence[Job]) -> None:
    log, callers = logging.getLogger("snellen"), jobs[0].callers
    unfinished = {job.id: job.earlier.to_ask_again for job in jobs if job.earlier}
    if began := [at for left in unfinished.values() for at in left.values()]:
        log.warning(
            "going on with the unfinished --ask-again of %s. To keep the old replies of the "
            "rest, delete %s from %s.",
            time.strftime("%Y-%m-%d %H:%M", time.localtime(min(began))),
            ", ".join(f"{run_id}.jsonl" for run_id, left in unfinished.items() if left),
            callers.execution.store / "runs",
        )
    elif not callers.not_before and (named := set(callers.execution.ask_again) - set(MISSING)):
        log.warning("--ask-again: no reply on record is %s", " or ".join(sorted(named)))
