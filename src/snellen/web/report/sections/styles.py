"""How scores hold up in other styles: after a style shift, or on BenchLMM."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from snellen.analysis.pairs import Change
from snellen.analysis.styles import StyleScore, styles_of
from snellen.core.wording import count, number, p_value, span
from snellen.experiments.shift_findings import Drops, StyleDrop, drops
from snellen.web.report import plots
from snellen.web.report.arrangement import Arrangement, Board, source_of
from snellen.web.report.blocks import Block, Chart, Table
from snellen.web.report.names import Names, Series
from snellen.web.report.sections.leaderboard import incomplete
from snellen.web.report.shifts import Shift

_ByModel = dict[Series, list[StyleDrop]]


def styles(report: Arrangement) -> Iterator[Block]:
    for shift in report.shifts:
        yield _shift(shift, report.names)
    for board in report.boards:
        yield from _benchlmm(board, report.names)


def _shift(shift: Shift, names: Names) -> Block:
    found, runs = drops(shift), [run for _, run in shift]
    series = dict.fromkeys(names[run] for run in runs)
    models = {s: each.styles for s, each in zip(series, found.models, strict=True)}
    partial = {each.style for own in models.values() for each in own if not each.complete}
    rows = [each.style for each in found.models[0].styles]
    rows = [f"{style} (incomplete)" if style in partial else style for style in rows]
    metric = runs[0].protocol.metrics[0]

    def changes(first: int, part: str, axis: str) -> Figure:
        points = {s: [_point(getattr(e, part)) for e in own[first:]] for s, own in models.items()}
        return plots.dots(rows[first:], points, axis, digits=metric.digits, line=("no change", 0))

    scores = {s: [plots.point(e.value, e.interval) for e in own] for s, own in models.items()}
    charts = [
        Chart(
            "Drop by style",
            changes(1, "drop", f"{metric.name} lost"),
            "The originals' score less each style's, item by item.",
        ),
        Chart("Scores by style", plots.bars(rows, scores, metric.name, digits=metric.digits)),
    ]
    if any(each.spe_gain for own in models.values() for each in own):
        gains = changes(0, "spe_gain", f"{metric.name} gained")
        charts.append(Chart("Gain from Style Prompt Enhancement", gains))
    refusals = (text for s, own in models.items() for text in _refusals(s, own))
    return Block(
        title=runs[0].benchmark + " · all with SPE" * (runs[0].protocol.prompt.name == "spe"),
        source=source_of(runs),
        notices=[*incomplete(runs), *refusals, *_colours(found.models[0].styles)],
        findings=list(_orders(found)),
        charts=charts,
        details=[("Every style", _table(models, metric.digits))],
    )


def _benchlmm(board: Board, names: Names) -> Iterator[Block]:
    found = {names.marked(r): each for r in board.runs if (each := styles_of(r)) and each.styles}
    if not found:
        return
    scores = {
        series: {row.style: plots.point(row.value, row.interval) for row in each.styles}
        for series, each in found.items()
    }
    rows = list(dict.fromkeys(style for own in scores.values() for style in own))
    points = {series: list(map(own.get, rows)) for series, own in scores.items()}
    figure = plots.bars(rows, points, next(iter(found.values())).metric)
    yield Block(
        title=board.title,
        source=board.source,
        notices=[text for s, each in found.items() for text in _refusals(s, each.styles)],
        charts=[Chart("Scores by style", figure, "Each style has questions of its own.")],
    )


def _point(change: Change | None) -> plots.Point | None:
    return plots.Point(change.difference, change.interval) if change else None


def _refusals(series: Series, own: Sequence[StyleDrop | StyleScore]) -> Iterator[str]:
    if refused := [each.style for each in own if each.refused]:
        yield f"{series.name} refused most items, and so has no score, in: {', '.join(refused)}."


def _colours(own: Sequence[StyleDrop]) -> Iterator[str]:
    if lossy := [each for each in own if each.unanswerable]:
        yield (
            f"The colours are lost under {', '.join(each.style for each in lossy)}, and "
            f"{count(len(lossy[0].unanswerable), 'question')} may need them. "
            "The table has the drop without those."
        )


def _orders(found: Drops) -> Iterator[str]:
    by_verdict: dict[str, list[str]] = {}
    for order in found.orders[1:]:
        style = f"{order.style} (incomplete)" if order.incomplete else order.style
        by_verdict.setdefault(order.verdict.replace("same", "stays the same"), []).append(style)
    for verdict, under in by_verdict.items():
        yield f"The models' order {verdict} under {', '.join(under)}."


def _table(models: _ByModel, digits: int) -> Table:
    def mark(found: Change | StyleDrop) -> str:
        return "" if found.complete else " (incomplete)"

    def shown(change: Change | None) -> str:
        if change is None:
            return "–"
        return f"{number(change.difference, digits)} {span(change.interval, digits)}{mark(change)}"

    rows = [
        (
            *(series.name, each.style),
            ("refused" if each.refused else number(each.value, digits)) + mark(each),
            *(span(each.interval, digits), shown(each.drop)),
            "–" if each.p_corrected is None else p_value(each.p_corrected),
            *(shown(each.drop_answerable), each.run),
        )
        for series, own in models.items()
        for each in own
    ]
    header = (
        "Model",
        "Style",
        "Score",
        "95% interval",
        "Drop",
        "p (Holm)",
        "Without colour items",
        "Run",
    )
    return Table(header, rows, "ttbrrrr.")
