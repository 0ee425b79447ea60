"""Scores with their intervals and ties. Only runs under one protocol are ranked together."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from snellen.analysis.compare import AveragePair, compare_scored
from snellen.analysis.differences import differences
from snellen.analysis.leaderboard import Entry, average_notes
from snellen.analysis.pairs import Pair
from snellen.analysis.tables import MISSING_ITEMS, overview, rank_of
from snellen.core.protocol import Metric, traits
from snellen.core.result import MISSING, STATUSES
from snellen.core.wording import count, dollars, number, p_value, span
from snellen.results.cautions import cluster_notes, score_at_worst, scored_items
from snellen.results.run import Run, why_no_score
from snellen.views.sentences import worth_of
from snellen.web.report import plots
from snellen.web.report.arrangement import Arrangement, Board
from snellen.web.report.blocks import Block, Chart, Table
from snellen.web.report.names import Names, Series

_STATUS_COLOURS = {
    "answered": 0,
    "unreadable": 1,
    "refused": 3,
    "truncated": 2,
    "failed": 5,
    "pending": 7,
    "unscored": 6,
}
_MOST_UNFOLDED = 8
_TIES = (
    "A range of ranks is a tie: the data can't separate those models (paired, Holm's correction)."
)


def leaderboards(report: Arrangement) -> Iterator[Block]:
    yield from _overall(report)
    for board in report.boards:
        first = _first(report, board)
        yield Block(
            title=board.title,
            source=board.source,
            notices=[*_unlike(board, first), *_cautions(board, report.names)],
            tables=[_standings(board, report.names)],
            charts=list(_charts(board, report)),
            details=[*_pairs(board, report.names), *_metrics(board, report.names)],
        )
    yield from _strays(report)


def statuses(title: str, runs: Mapping[str, Run]) -> Chart:
    counts = {
        Series(status, tone): [run.counts[status] for run in runs.values()]
        for status, tone in _STATUS_COLOURS.items()
    }
    caption = (
        "Unreadable, refused and truncated replies count as wrong. "
        "Failed, pending and unscored items are left out."
    )
    return Chart(title, plots.shares(list(runs), counts, "% of the items"), caption)


def not_answered(run: Run) -> str:
    return ", ".join(f"{run.counts[s]:,} {s}" for s in STATUSES[1:] if run.counts[s]) or "–"


def incomplete(runs: Sequence[Run]) -> Iterator[str]:
    if missing := sum(not run.complete for run in runs):
        yield f"Incomplete: {missing} of these {len(runs)} runs. {MISSING_ITEMS}"


def entries(board: Board) -> dict[str, Entry]:
    """By run id. A model that stands alone has none."""
    rows = board.comparison.leaderboard if board.comparison else []
    return {entry.run: entry for row in rows for entry in row.benchmarks.values()}


def best_first(runs: list[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: -score_at_worst(run))


def _overall(report: Arrangement) -> Iterator[Block]:
    """Over the benchmarks that rank models under one protocol each."""
    ranked = [board for board in report.boards if board.comparison]
    benchmarks = [board.runs[0].benchmark for board in ranked]
    boards = [board for board in ranked if benchmarks.count(board.runs[0].benchmark) == 1]
    # `compare` takes one set of items under two names for one benchmark.
    if len({board.runs[0].protocol.data.fingerprint for board in boards}) == len(boards) > 1:
        runs = [run for board in boards for run in board.scored]
        comparison = compare_scored(runs, by_group=False)
        if any(row.overall for row in comparison.leaderboard):
            short = {run.model: report.names[run].name for run in runs}
            notes = average_notes(comparison.leaderboard)
            header, *rows = overview(comparison.leaderboard)
            table = Table(
                ["Rank", "Model", *header[2:]],
                [
                    # An incomplete figure's mark goes on a second line.
                    [
                        rank.replace("-", "–"),
                        short.get(m, m),
                        *(c.replace(" (", "\n(") for c in cells),
                    ]
                    for rank, m, *cells in rows
                ],
                ".tb" + "r" * len(boards),
                " ".join(["The average is the mean of the percentages.", *notes, _TIES]),
            )
            pairs = [
                (short.get(p.model_a, p.model_a), short.get(p.model_b, p.model_b), p)
                for p in comparison.average_pairs
            ]
            details = list(_differences(pairs, 1))
            yield Block(
                title=f"Over {len(boards)} benchmarks",
                notices=list(incomplete(runs)),
                tables=[table],
                details=details,
            )


def _first(report: Arrangement, board: Board) -> Board:
    return next(each for each in report.boards if each.runs[0].benchmark == board.runs[0].benchmark)


def _strays(report: Arrangement) -> Iterator[Block]:
    rows = [
        (
            *(report.names.marked(run).name, run.benchmark),
            *(number(run.value, board.metric.digits), span(run.interval, board.metric.digits)),
            *(f"{run.counts['items']:,}", not_answered(run), ", ".join(traits(run.protocol))),
            *(", ".join(differences(run, _first(report, board).runs[0])), run.id),
        )
        for board in report.strays
        for run in board.runs
    ]
    if rows:
        header = (
            *("Model", "Benchmark", "Score", "95% interval", "Items", "Not answered"),
            *("Protocol", "Differs in", "Run"),
        )
        caption = (
            "Each differs from its benchmark's first leaderboard, and isn't ranked. "
            "For its figures, write a report of that run."
        )
        table = Table(header, rows, "t.brr....", caption)
        if len(rows) <= _MOST_UNFOLDED:
            yield Block(title="Other runs", tables=[table])
        else:
            yield Block(title="Other runs", details=[(count(len(rows), "run"), table)])


def _standings(board: Board, names: Names) -> Table:
    places, digits = entries(board), board.metric.digits
    columns: dict[str, tuple[str, Callable[[Run], str]]] = {
        "Rank": (".", lambda run: rank_of(places.get(run.id)).replace("-", "–")),
        "Model": ("t", lambda run: names.marked(run).name),
        board.metric.name: ("b", lambda run: number(run.value, digits)),
        "95% interval": ("r", lambda run: span(run.interval, digits)),
        "Scored": ("r", lambda run: f"{0 if run.value is None else scored_items(run):,}"),
        "Not answered": (".", not_answered),
        "Cost": ("r", lambda run: dollars(run.cost)),
        "Run": (".", lambda run: run.id),
    }
    if not places:
        del columns["Rank"]
    if all(run.cost is None for run in board.runs):
        del columns["Cost"]
    return Table(
        list(columns),
        [[cell(run) for _, cell in columns.values()] for run in best_first(board.runs)],
        "".join(side for side, _ in columns.values()),
        _TIES * any(entry.ties for entry in places.values()),
    )


def _unlike(board: Board, first: Board) -> Iterator[str]:
    if board is not first:
        found = differences(board.runs[0], first.runs[0])
        ours, theirs = (each.runs[0].protocol.prompt.name for each in (board, first))
        if "prompt" in found and ours != theirs:
            found["prompt"] = f"{ours} against {theirs}"
        named = "; ".join(f"{field}: {text}" for field, text in found.items())
        why = named or "what an imported file leaves unsaid"
        yield f"Not ranked with {first.title}. It differs in {why}."


def _cautions(board: Board, names: Names) -> Iterator[str]:
    for run in board.runs:
        name = names[run].name
        if not run.complete:
            missing = count(run.counts["items"] - _replied(run), "item")
            ends = " and ".join(number(end, board.metric.digits) for end in run.bounds or ())
            reach = f" With them its score lies between {ends}." if ends else ""
            yield f"{name} is incomplete: {missing} failed or pending.{reach}"
        elif run.value is None:
            yield f"{name} has no score: {why_no_score(run)}."
        if cut := run.counts["truncated"]:
            yield f"{name}: {count(cut, 'reply', 'replies')} hit the token limit before any answer."
    if board.comparison and not all(run.complete for run in board.scored):
        yield MISSING_ITEMS
    yield from cluster_notes(best_first(board.runs)[0])
    for guesses in board.comparison.guesses if board.comparison else ():
        name = next(names[run].name for run in board.runs if run.id == guesses.run)
        yield f"{worth_of(replace(guesses, model=name))}."
    yield from dict.fromkeys(text for run in board.runs for text in run.head.warnings[:3])
    if unknown := sorted({field for run in board.runs for field in run.protocol.unknown}):
        yield f"Imported replies, whose files don't state: {', '.join(unknown)}."


def _charts(board: Board, report: Arrangement) -> Iterator[Chart]:
    names, metric, runs = report.names, board.metric, best_first(board.runs)
    points = {names.marked(r): at for r in runs if (at := plots.point(r.value, r.interval))}
    if len(points) > 1:
        figure = plots.one_each(points, metric.name, metric.digits)
        yield Chart("Scores", figure, "Two intervals can overlap where the paired test sees a gap.")
    # For one run, the table says as much.
    if len(runs) > 1:
        yield statuses("Statuses", {names[run].name: run for run in runs})
    if len(points) > 1:
        yield from _cost(board, names)


def _cost(board: Board, names: Names) -> Iterator[Chart]:
    priced = {run: run.cost for run in board.scored if run.cost is not None}
    if not any(priced.values()):
        return
    figure, axes = plots.plane("US dollars for 1,000 items", board.metric.name, 2.8)
    costs = {run: 1000 * cost / max(1, _replied(run)) for run, cost in priced.items()}
    handles = {
        names.marked(run).name: plots.whisker(axes, cost, found, names[run])
        for run, cost in costs.items()
        if (found := plots.point(run.value, run.interval))
    }
    if 0 < 30 * min(costs.values()) < max(costs.values()):
        axes.set_xscale("log")
    else:
        axes.set_xlim(left=0, right=1.1 * max(costs.values()))
    axes.xaxis.set_major_formatter("${x:g}")
    plots.legend(figure, handles)
    unknown = ", ".join(names[run].name for run in board.scored if run not in priced)
    caption = "Reused replies count at their price. A judge's cost is not included."
    yield Chart(
        "Score against cost", figure, caption + f" No price is known for {unknown}." * bool(unknown)
    )


def _replied(run: Run) -> int:
    return run.counts["items"] - sum(run.counts[status] for status in MISSING)


def _pairs(board: Board, names: Names) -> Iterator[tuple[str, Table]]:
    name = {run.id: names[run].name for run in board.runs}
    pairs = board.comparison.pairs if board.comparison else ()
    return _differences([(name[p.a], name[p.b], p) for p in pairs], board.metric.digits)


def _differences(
    pairs: Sequence[tuple[str, str, Pair | AveragePair]], digits: int
) -> Iterator[tuple[str, Table]]:
    rows = [
        (
            *(a, b, number(pair.difference, digits, "+"), span(pair.interval, digits, "+")),
            *(p_value(pair.p_corrected), f"{pair.items:,}"),
            "" if pair.complete else "incomplete",
        )
        for a, b, pair in pairs
    ]
    if rows:
        header = ("Model", "Against", "Difference", "95% interval", "p (Holm)", "Items", "")
        yield "Paired differences", Table(header, rows, "ttbrrr.")


def _metrics(board: Board, names: Names) -> Iterator[tuple[str, Table]]:
    declared = {metric.name: metric for metric in board.runs[0].protocol.metrics}

    def cell(run: Run, name: str) -> str:
        digits, value = declared.get(name, Metric()).digits, run.metrics.get(name)
        return (
            "–" if value is None else f"{number(value, digits)} {span(run.intervals[name], digits)}"
        )

    known = dict.fromkeys(n for run in board.runs for n, x in run.metrics.items() if x is not None)
    if len(known) > 1:
        rows = [[name, *(cell(run, name) for run in board.runs)] for name in known]
        header = ["Metric", *(names.marked(run).name for run in board.runs)]
        yield "All metrics", Table(header, rows, "t" + "r" * len(board.runs))
