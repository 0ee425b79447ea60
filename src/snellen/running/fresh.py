"""Resumes a `--fresh` or `--ask-again` command that was interrupted."""

import logging
import time
from collections.abc import Sequence

from snellen.running.ask_again import announce, set_aside
from snellen.running.job import Job


def keep_finished(jobs: Sequence[Job]) -> None:
    """Reuse the replies of the runs that the interrupted command finished."""
    began = {job.unfinished_fresh_since for job in jobs}
    for job in jobs:
        since = job.earlier.fresh_since if job.earlier else None
        if since and since in began and since != job.tally.since:
            job.reuse_since(since)
    set_aside(jobs)


def resume_fresh(jobs: Sequence[Job]) -> None:
    """Resume with a warning: an item that always fails would keep `--fresh` from restarting."""
    keep_finished(jobs)
    if jobs:
        announce(jobs)
    if not (unfinished := {job.id: since for job in jobs if (since := job.unfinished_fresh_since)}):
        return
    logging.getLogger("snellen").warning(
        "going on with the unfinished --fresh run of %s, whose replies are reused. "
        "To start anew, delete %s from %s.",
        time.strftime("%Y-%m-%d %H:%M", time.localtime(min(unfinished.values()))),
        ", ".join(f"{run_id}.jsonl" for run_id in unfinished),
        jobs[0].callers.execution.store / "runs",
    )
