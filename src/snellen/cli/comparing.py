"""The command that compares stored runs."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import snellen
from snellen.cli.arguments import DONE, INCOMPLETE, WORSE, Json, Texts
from snellen.cli.output import print_result
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE
from snellen.core.printable import printable


def compare(
    *runs: str,
    vary: Texts = None,
    metric: str | None = None,
    fail_if_worse: bool = False,
    margin: float | None = None,
    format: Literal["text", "json", "csv", "markdown", "latex"] = "text",
    column: Texts = None,
    display: Texts = None,
    no_intervals: bool = False,
    store: Annotated[list[Path] | None, Parameter(json_list=False)] = None,
    json: Json = False,
) -> int:
    """Compare two models item by item, rank many, or stop CI if a new one is worse.

    Example: snellen compare new old --fail-if-worse --margin 1

    Parameters
    ----------
    runs
        Models' names, patterns of names, or runs' ids (default: every model, on each benchmark
        under the newest protocol that several share).
    vary
        A field of the protocol that may differ, such as prompt, parser, method or items;
        "protocol" allows all. May be repeated.
    metric
        The metric to compare by (default: the runs' headline).
    fail_if_worse
        With NEW OLD: exit 1 if NEW is surely worse on any benchmark, or 3 if a run is incomplete.
    margin
        The drop, in the metric's points, that --fail-if-worse lets pass (default: 0).
    format
        Of the leaderboard, or of the gate's summary.
    column
        For latex and markdown: BENCHMARK or BENCHMARK:METRIC. May be repeated.
    display
        For latex and markdown: NAME=TEXT shows a model or a column as TEXT. May be repeated.
    no_intervals
        For latex and markdown: only the scores.
    store
        The folder of recorded calls and runs. May be repeated.
    """
    if json and format not in ("text", "json"):
        logging.getLogger("snellen").warning("--format has no effect: --json is printed instead")
    format = "json" if json else format
    if (column or display or no_intervals) and format not in ("latex", "markdown"):
        raise InputError("--column, --display and --no-intervals need --format latex or markdown")
    names = dict(map(_display_name, display or ()))
    result = snellen.compare(
        *runs,
        vary=vary or (),
        metric=metric,
        fail_if_worse=fail_if_worse,
        margin=margin,
        store=store or DEFAULT_STORE,
    )
    if format == "json" or format == "text":
        print_result(result, format == "json")
    else:
        table = result.format_table(
            format, columns=column or (), display=names, intervals=not no_intervals
        )
        print(printable(table))
    if fail_if_worse and result.gate.worse:
        return WORSE
    return DONE if result.complete else INCOMPLETE


def _display_name(text: str) -> tuple[str, str]:
    """Split at the last equals sign, since a model's label may hold some."""
    name, _, shown = text.rpartition("=")
    if not (name and shown):
        raise InputError(f'--display takes NAME=TEXT, not "{text}"')
    return name, shown
