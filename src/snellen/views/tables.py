"""A leaderboard as a table, for the terminal or a spreadsheet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from snellen.analysis.leaderboard import BenchmarkScore, LeaderboardRow, RankedScore, average_notes
from snellen.core.wording import count, estimate, number

Cells = list[list[str]]

MISSING_ITEMS = (
    "Ranks, verdicts and corrected p-values hold whatever the missing items turn out to be."
)
_COLUMNS = (
    *("model", "benchmark", "group", "name", "value", "low", "high"),
    *("rank_best", "rank_worst", "metric", "run", "protocol"),
    *("items", "scored", "complete", "note"),
)


def rank_of(place: RankedScore | None) -> str:
    if place is None:
        return "-"
    best, worst = place.rank
    return str(best) if best == worst else f"{best}-{worst}"


def overview(rows: Sequence[LeaderboardRow]) -> Cells:
    """Return the header, then a row for each model."""
    benchmarks = list(dict.fromkeys(name for row in rows for name in row.benchmarks))
    several = len(benchmarks) > 1
    table = [["rank", "model", *(["Avg."] if several else []), *benchmarks]]
    for row in rows:
        cells = [
            "incomplete" if name in row.no_score else cell_of(row.benchmarks.get(name))
            for name in benchmarks
        ]
        if several:
            cells.insert(0, "incomplete" if row.no_score else cell_of(row.overall))
        table.append([rank_of(row.overall), row.model, *cells])
    return table


def cell_of(place: RankedScore | None, with_interval: bool = True) -> str:
    if place is None:
        return "-"
    digits = place.digits if isinstance(place, BenchmarkScore) else 1
    mark = "" if place.complete else f" ({_incomplete(place)})"
    if isinstance(place, BenchmarkScore) and place.chosen_prompt:
        mark = f" (prompt {place.chosen_prompt}){mark}"
    if not with_interval:
        return number(place.value, digits) + mark
    return estimate(place.value, place.interval, digits) + mark


def _incomplete(place: RankedScore) -> str:
    return f"incomplete: {place.scored:,} of {place.items:,}"


def provenance(rows: Sequence[LeaderboardRow]) -> list[str]:
    """Return a line for each benchmark, with its metric, count and protocol."""
    protocols: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for name, each in row.benchmarks.items():
            items = count(each.items, "item")
            if each.scored < each.items:
                items = f"{each.scored:,} of {items} scored"
            if (each.units, each.unit) != (each.scored, "item"):
                items = count(each.units, each.unit) + ("" if each.complete else f" ({items})")
            whose = "" if each.complete else f" for {row.model}"
            direction = " (lower is better)" if each.lower_is_better else ""
            protocols[f"{name}: {each.metric}{direction}, {items}{whose}"][each.protocol] = None
    return [
        f"{column}, protocol{'s' if len(ids) > 1 else ''} {', '.join(ids)}"
        for column, ids in protocols.items()
    ]


def records(rows: Sequence[LeaderboardRow]) -> list[dict[str, Any]]:
    """Return a record for each model, benchmark and group."""
    table = []

    def add(
        row: LeaderboardRow,
        where: Sequence[str],
        place: RankedScore,
        entry: BenchmarkScore | None,
        *notes: str,
    ) -> None:
        origin = (entry.metric, entry.run, entry.protocol) if entry else ("percent", "", "")
        note = " ".join(notes if place.complete else (f"{_incomplete(place)} items.", *notes))
        counts = (place.items, place.scored, place.complete, note)
        cells = (row.model, *where, place.value, *place.interval, *place.rank, *origin, *counts)
        table.append(dict(zip(_COLUMNS, cells, strict=True)))

    for row in rows:
        if row.overall and len(row.benchmarks) > 1:
            add(row, ("Avg.", "", ""), row.overall, None, *average_notes([row]))
        for name, entry in row.benchmarks.items():
            chosen = [f"Prompt {entry.chosen_prompt}."] if entry.chosen_prompt else []
            add(row, (name, "", ""), entry, entry, *chosen)
            for column, places in entry.groups.items():
                for value, place in places.items():
                    add(row, (name, column, value), place, entry)
    return table
