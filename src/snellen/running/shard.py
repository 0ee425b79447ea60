"""`--shard I/N`: many processes fill one store, each with the calls of its share of the items."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.hashing import uniform
from snellen.core.result import MISSING, Attempt
from snellen.running.job import Job


class Progress(Struct, frozen=True, kw_only=True):
    """Of one shard, over all of a command's runs."""

    shard: str
    attempts: int
    missing: int
    calls: dict[str, int]
    problem: str | None


def own_pending(job: Job) -> Iterator[tuple[int, int]]:
    """What this process has still to ask."""
    if job.callers.execution.shard is None:
        return job.pending()
    return (pending for pending in job.pending() if _is_own(job, pending[0]))


def fill_only(jobs: Sequence[Job]) -> bool:
    """Whether this is a shard, which writes no run: its part would replace the whole."""
    if not any(job.callers.execution.shard for job in jobs):
        return False
    for card in (party.card for job in jobs for each in job.involved for party in each.parties):
        if "once" in card.identity:
            raise InputError(
                f"no later command could use a shard's replies from {card.label}. Add ,id=NAME "
                "to the model, to vouch that it is the same in every process."
            )
    return True


def progress(jobs: Sequence[Job]) -> Progress:
    attempts: list[Attempt] = []
    for job in jobs:
        attempts += (a for n, each in enumerate(job.attempts) if _is_own(job, n) for a in each)
    missing = [attempt for attempt in attempts if attempt.status in MISSING]
    problems = [caller.stopped for job in jobs for caller in job.involved]
    problems += [attempt.error for attempt in missing]
    return Progress(
        shard=str(jobs[0].callers.execution.shard),
        attempts=len(attempts),
        missing=len(missing),
        calls={"made": sum(job.tally.made for job in jobs)},
        problem=next(filter(None, problems), None) if missing else None,
    )


def _is_own(job: Job, position: int) -> bool:
    """By the image alone: every process agrees, whatever it finds on record when it starts."""
    index, count = job.callers.execution.share
    item = job.plan.cases[position].item
    return (
        int(count * uniform("shard", item.all_media[0].digest if item.all_media else item.id))
        == index
    )
