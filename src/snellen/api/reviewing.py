"""The function that reviews a benchmark from its runs."""

from collections.abc import Sequence

from msgspec.structs import asdict

from snellen.analysis.review import findings
from snellen.api.inputs import PathName, RunName, open_runs
from snellen.api.results import CommandResult
from snellen.core.errors import InputError
from snellen.views.review import review_view


def review(*runs: RunName | Sequence[RunName], store: PathName | None = None) -> CommandResult:
    """Find a benchmark's likely wrong gold answers and weak items, as `snellen review` does.

    The result has `suspects`, `health`, `models` and `notes`. No model is called.
    """
    opened = {run.id: run for run in open_runs(runs, store)}
    if not opened:
        raise InputError("name the runs to review: those of several models on one benchmark")
    found, _ = findings.review(list(opened.values()), [run.store for run in opened.values()])
    return CommandResult(
        asdict(found), lambda: review_view(found, list(opened)), lambda: found.suspects
    )
