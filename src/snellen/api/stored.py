"""The functions that read stored runs, and call no model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import asdict

from snellen.analysis.compare import compare as compare_runs
from snellen.analysis.methods import methods as methods_paragraph
from snellen.analysis.points import fair_to_points
from snellen.analysis.styles import drops_from
from snellen.api.evaluating import runs_result
from snellen.api.inputs import PathName, RunName, as_list, open_run, open_runs
from snellen.api.listing import list_names
from snellen.api.results import CommandResult, Run, item_rows, run_rows
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE
from snellen.interchange.spreadsheets import to_csv
from snellen.results.headline import under_metric
from snellen.store.reflections import reflections_of
from snellen.views import tables
from snellen.views.comparison import comparison_view
from snellen.views.reflections import reflections_view
from snellen.views.runs import items_view, runs_view
from snellen.views.styles import common_view


def load(run_id: str | None = None, *, store: PathName = DEFAULT_STORE) -> Run:
    """Return a stored run, by its id or the start of it. With no id, return the newest."""
    return open_run(run_id, store)[0]


class StoredRuns(CommandResult):
    """A list of runs, which are read on first use. `to_dict()` is `snellen list runs --json`."""

    def __init__(self, store: Path) -> None:
        listed = list_names("runs", store=store)
        super().__init__(listed.to_dict(), listed.view, lambda: run_rows(self.runs))
        self._store = store.absolute()

    @cached_property
    def runs(self) -> list[Run]:
        return open_runs((row["id"] for row in self._fields["runs"]), self._store)

    def __len__(self) -> int:
        return len(self._fields["runs"])

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __getitem__(self, index: Any) -> Any:
        return self.runs[index]


def runs(*, store: PathName = DEFAULT_STORE) -> StoredRuns:
    """Return the stored runs, oldest first."""
    return StoredRuns(Path(store))


def show(
    run: RunName | None = None,
    *,
    items: bool = False,
    methods: bool = False,
    common: RunName | None = None,
    store: PathName | None = None,
) -> CommandResult:
    """Return a run's scores, its `items`, its `methods` paragraph, or its drops from `common`."""
    if sum(map(bool, (items, methods, common))) > 1:
        raise InputError("--items, --methods and --common each print something else: pick one")
    found, store = open_run(run, store)
    if items:
        reflections = reflections_of(store, found.id)
        rows = found.items
        for row in (row for row in rows if row["id"] in reflections):
            row["reflection"] = reflections[row["id"]]
        return CommandResult(
            {"items": rows},
            lambda: [*items_view(found), *reflections_view(found, reflections.values())],
            lambda: item_rows(rows),
        )
    if methods:
        paragraph = methods_paragraph(found)
        return replace(runs_result([found], methods=paragraph), view=lambda: [paragraph])
    if common:
        baseline = open_run(common, store)[0]
        drops = drops_from(baseline, found)
        about = {"run": baseline.id, "paired": False, **asdict(drops)}
        return runs_result([found], lambda: common_view(drops, baseline), common=about)
    return replace(runs_result([found]), view=lambda: runs_view([found], all_groups=True))


class ComparisonResult(CommandResult):
    def format_table(self, format: Literal["csv", "markdown", "latex"]) -> str:
        """Return the leaderboard as `snellen compare --format` prints it."""
        if format == "csv":
            return "\n".join(to_csv(tables.records(self.leaderboard)).split("\r\n")[:-1])
        return {"markdown": tables.markdown, "latex": tables.latex}[format](self.leaderboard)


def compare(
    *runs: RunName | Sequence[RunName],
    vary: str | Sequence[str] = (),
    metric: str | None = None,
    store: PathName = DEFAULT_STORE,
) -> ComparisonResult:
    """Compare runs item by item, and rank their models, as `snellen compare` does.

    The result has `pairs`, `average_pairs`, `leaderboard`, `guesses` and `notes`. Protocols that
    differ raise `InputError`, unless `vary` names the fields that differ. `metric` names the
    figure to compare by, in place of the headline.
    """
    opened = open_runs(runs, store)
    viewed = under_metric(opened, metric) if metric else fair_to_points(opened)
    found = compare_runs(viewed, as_list(vary))
    rows = partial(tables.records, found.leaderboard)
    return ComparisonResult(asdict(found), partial(comparison_view, found), rows)
