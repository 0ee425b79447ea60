"""Scores and ranks by category, type, or any other column that groups the items."""

from collections.abc import Iterator, Sequence

from snellen.analysis.acuity import is_eyechart
from snellen.analysis.leaderboard import Place
from snellen.analysis.styles import styles_of
from snellen.analysis.tables import rank_of
from snellen.core.wording import count, number
from snellen.results.run import Run
from snellen.web.report import plots
from snellen.web.report.arrangement import Arrangement, Board
from snellen.web.report.blocks import Block, Chart
from snellen.web.report.names import Names, clipped
from snellen.web.report.sections.leaderboard import best_first, entries

_MOST_COLUMNS = 6
_MOST_VALUES = 80
_MOST_BARS = 130


def groups(report: Arrangement) -> Iterator[Block]:
    for board in report.boards:
        columns = _columns(board.scored[0]) if board.scored else {}
        most = min(_MOST_VALUES, board.runs[0].counts["items"] // 2)
        drawn = [column for column in columns if len(columns[column]) <= most]
        drawn = sorted(drawn, key=lambda column: len(columns[column]))[:_MOST_COLUMNS]
        rest = [f"{c} ({count(len(columns[c]), 'group')})" for c in columns if c not in drawn]
        left_out = f"Not drawn, for the number of groups: {', '.join(rest)}."
        if drawn or rest:
            yield Block(
                title=board.title,
                source=board.source,
                notices=[left_out] if rest else [],
                charts=[
                    chart
                    for draw in (_scores, _ranks)
                    for column in drawn
                    for chart in draw(board, column, columns[column], report.names)
                ],
            )


def _columns(run: Run) -> dict[str, dict[str, str]]:
    """Column to value to the label of its row, but for columns that have a section of their own."""
    elsewhere = ["style"] if styles_of(run) else []
    if is_eyechart(run.protocol):
        elsewhere = ["size", "position"]
    return {
        column: {
            value: f"{clipped(value, 32)} ({each['items']:,})" for value, each in values.items()
        }
        for column, values in run.groups.items()
        if sum(each["value"] is not None for each in values.values()) > 1
        and len(values) < run.counts["items"]
        and column not in elsewhere
    }


def _scores(board: Board, column: str, rows: dict[str, str], names: Names) -> Iterator[Chart]:
    metric, runs = board.metric, board.scored
    if len(rows) * len(runs) <= _MOST_BARS:
        points = {
            names.marked(run): [
                plots.point(found["value"], found["interval"]) if found else None
                for found in map(run.groups.get(column, {}).get, rows)
            ]
            for run in runs
        }
        figure = plots.bars(list(rows.values()), points, metric.name, digits=metric.digits)
        yield Chart(f"Scores by {column}", figure, "In brackets: the number of items.")


def _ranks(board: Board, column: str, rows: dict[str, str], names: Names) -> Iterator[Chart]:
    metric, runs = board.metric, best_first(board.scored)
    if places := entries(board):
        by_run = [places[run.id].groups.get(column, {}) for run in runs]
        cells = [_cells([each.get(value) for each in by_run], metric.digits) for value in rows]
        yield Chart(
            f"Ranks by {column}",
            plots.heat_map(list(rows.values()), [names.marked(run).name for run in runs], cells),
            "The rank, and the score in brackets. More colour is a better rank; a range is a tie. "
            "Each row is tested on its own, so up to one in 20 may show an order by chance.",
        )


def _cells(places: Sequence[Place | None], digits: int) -> list[plots.Cell | None]:
    last = max(1, len(places) - 1)
    return [
        plots.Cell(
            f"{rank_of(place).replace('-', '–')}  ({number(place.value, digits)})",
            1 - (sum(place.rank) / 2 - 1) / last,
        )
        if place
        else None
        for place in places
    ]
