"""`--shard I/N`: many processes fill one store, each with the calls of its share of the items."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.hashing import uniform
from snellen.core.result import MISSING, Attempt
from snellen.running.job import Job


class Progress(Struct, frozen=True, kw_only=True):
    """One shard's progress, over all of a command's runs."""

    shard: str
    attempts: int
    missing: int
    calls: dict[str, int]
    problem: str | None


def own_pending(job: Job) -> Iterator[tuple[int, int]]:
    """Yield the pending attempts that belong to this process's shard."""
    if job.callers.execution.shard is None:
        return job.pending()
    return (pending for pending in job.pending() if _is_own(job, pending[0]))


def check_shard(jobs: Sequence[Job]) -> bool:
    """Return whether this is a shard, which writes no run. Raise if its calls can't be reused."""
    if not any(job.callers.execution.shard for job in jobs):
        return False
    for card in (leaf.card for job in jobs for each in job.involved for leaf in each.leaf_callers):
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
    """Return whether an item is this shard's. It goes by the image, so all processes agree."""
    index, count = job.callers.execution.share
    item = job.plan.cases[position].item
    return (
        int(count * uniform("shard", item.all_media[0].digest if item.all_media else item.id))
        == index
    )
