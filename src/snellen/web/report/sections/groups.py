"""Charts of scores and ranks by category, type, or any other column that groups the items."""

from collections.abc import Iterator, Sequence

from snellen.analysis.leaderboard import RankedScore
from snellen.core.blocks import Bars, Block, Chart, Grid, Notice, point
from snellen.core.wording import count, number
from snellen.results.sample_size import sample_size
from snellen.views.runs import marked_name
from snellen.views.standings import best_first, entries
from snellen.views.tables import rank_of
from snellen.web.report.arrangement import Arrangement, Board
from snellen.web.report.names import clipped
from snellen.web.report.panel import Panel

_MOST_COLUMNS = 6
_MOST_VALUES = 80
_MOST_BARS = 130


def groups(report: Arrangement) -> Iterator[Panel]:
    for board in report.boards:
        columns = _columns(board) if board.scored else {}
        most = min(_MOST_VALUES, board.runs[0].counts["items"] // 2)
        drawn = [column for column in columns if len(columns[column]) <= most]
        drawn = sorted(drawn, key=lambda column: len(columns[column]))[:_MOST_COLUMNS]
        rest = [f"{c} ({count(len(columns[c]), 'group')})" for c in columns if c not in drawn]
        blocks: list[Block] = []
        if rest:
            blocks.append(Notice(f"Not drawn, for the number of groups: {', '.join(rest)}."))
        for draw in (_scores, _ranks):
            blocks += [chart for column in drawn for chart in draw(board, column, columns[column])]
        if blocks:
            yield Panel(board.title, board.source, blocks)


def _columns(board: Board) -> dict[str, dict[str, str]]:
    """Map column to value to the label of its row, except for columns that a section draws."""
    run, elsewhere = board.scored[0], {c for section in board.sections for c in section.columns}
    return {
        column: {value: f"{clipped(value, 32)} ({_size(board, column, value)})" for value in values}
        for column, values in run.groups.items()
        if sum(each["value"] is not None for each in values.values()) > 1
        and len(values) < run.counts["items"]
        and column not in elsewhere
    }


def _size(board: Board, column: str, value: str) -> str:
    """The count behind the group's figures, as a range if the models' counts differ."""
    found = (run.groups.get(column, {}).get(value) for run in board.scored)
    sizes = sorted({each["units"] for each in found if each and each["units"]}) or [0]
    return "–".join(f"{size:,}" for size in dict.fromkeys((sizes[0], sizes[-1])))


def _scores(board: Board, column: str, rows: dict[str, str]) -> Iterator[Chart]:
    if len(rows) * len(board.scored) <= _MOST_BARS:
        series = {
            marked_name(run): [
                point(found["value"], found["interval"]) if found else None
                for found in map(run.groups.get(column, {}).get, rows)
            ]
            for run in board.scored
        }
        title = f"Scores by {column}"
        caption = f"In brackets: the number of {sample_size(board.scored[0]).noun}s scored."
        yield Bars(
            title, caption, [*rows.values()], series, board.metric.label, board.metric.digits
        )


def _ranks(board: Board, column: str, rows: dict[str, str]) -> Iterator[Chart]:
    runs = best_first(board.scored)
    if places := entries(board.comparison):
        by_run = [places[run.id].groups.get(column, {}) for run in runs]
        yield Grid(
            f"Ranks by {column}",
            "The rank, and the score in brackets. More colour is a better rank; a range is a tie. "
            "Each row is tested on its own, so up to one in 20 may show an order by chance.",
            list(rows.values()),
            list(map(marked_name, runs)),
            [_cells([each.get(value) for each in by_run], board.metric.digits) for value in rows],
        )


def _cells(places: Sequence[RankedScore | None], digits: int) -> list[tuple[str, float] | None]:
    def cell(place: RankedScore) -> tuple[str, float]:
        text = f"{rank_of(place).replace('-', '–')}  ({number(place.value, digits)})"
        return text, 1 - (sum(place.rank) / 2 - 1) / max(1, len(places) - 1)

    return [cell(place) if place else None for place in places]
