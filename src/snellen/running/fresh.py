"""A `--fresh` or `--ask-again` command that was cut short goes on as a whole."""

import logging
import time
from collections.abc import Sequence

from snellen.running.ask_again import announce, set_aside
from snellen.running.job import Job


def keep_finished(jobs: Sequence[Job]) -> None:
    """The runs that it did finish aren't asked yet again."""
    began = {job.cut_short for job in jobs}
    for job in jobs:
        since = job.earlier.fresh_since if job.earlier else None
        if since and since in began and since != job.tally.since:
            job.reuse_since(since)
    set_aside(jobs)


def resume_fresh(jobs: Sequence[Job]) -> None:
    """It warns, since an item that always fails keeps `--fresh` from ever asking again."""
    keep_finished(jobs)
    if jobs:
        announce(jobs)
    if not (unfinished := {job.id: since for job in jobs if (since := job.cut_short)}):
        return
    logging.getLogger("snellen").warning(
        "going on with the unfinished --fresh run of %s, whose replies are reused. "
        "To start anew, delete %s from %s.",
        time.strftime("%Y-%m-%d %H:%M", time.localtime(min(unfinished.values()))),
        ", ".join(f"{run_id}.jsonl" for run_id in unfinished),
        jobs[0].callers.execution.store / "runs",
    )
