"""On eyechart: accuracy against the size of the detail, and against its place in the picture."""

from collections.abc import Iterator

from numpy import geomspace

from snellen.analysis.acuity import Accuracy, Acuity, acuity_of
from snellen.core.wording import count, number, span
from snellen.web.report import plots
from snellen.web.report.arrangement import Arrangement
from snellen.web.report.blocks import Block, Chart
from snellen.web.report.drawing import blank, colour
from snellen.web.report.names import Series


def acuities(report: Arrangement) -> Iterator[Block]:
    for board in report.boards:
        found = {
            report.names.marked(r): each
            for r in board.scored
            if (each := acuity_of(r)) and each.sizes
        }
        if found:
            yield Block(
                title=board.title,
                source=board.source,
                findings=[_sentence(series, each) for series, each in found.items()],
                charts=[_curves(found), *(c for pair in found.items() for c in _grid(*pair))],
            )


def _sentence(series: Series, acuity: Acuity) -> str:
    if acuity.share is None:
        return f"{series.name} has no acuity: {acuity.reason}."
    return (
        f"{series.name} is halfway between chance and its best at {number(acuity.pixels)} px "
        f"{span(acuity.interval)}, or {number(100 * acuity.share, 2)}% of the picture's side."
    )


def _curves(found: dict[Series, Acuity]) -> Chart:
    figure, axes = plots.plane("size of the detail in pixels", "accuracy", 3.1)
    sizes = sorted({size for acuity in found.values() for size in acuity.sizes})
    handles = {}
    for lane, (series, acuity) in enumerate(found.items()):
        tone, aside = colour(series.number), 1.025 ** (lane - (len(found) - 1) / 2)
        for size, each in acuity.sizes.items():
            if at := plots.point(each.value, each.interval):
                handles[series.name] = plots.whisker(axes, size * aside, at, series)
        if curve := acuity.curve:
            steps = geomspace(sizes[0], sizes[-1], 80)
            axes.plot(steps, [100 * curve.at(size) for size in steps], color=tone)
        else:
            known = {size: at.value for size, at in acuity.sizes.items() if at.value is not None}
            axes.plot([size * aside for size in known], [*known.values()], color=tone, ls=":")
        if acuity.pixels:
            axes.axvline(acuity.pixels, color=tone, lw=0.9, ls=(0, (3, 3)))
    axes.set(xscale="log", ylim=(-3, 103))
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    plots.legend(figure, handles)
    caption = (
        "A solid line is the fitted curve, and an upright one the acuity. "
        "Where the data fix no curve, a dotted line joins the points."
    )
    return Chart("Acuity curves", figure, caption)


def _grid(series: Series, acuity: Acuity) -> Iterator[Chart]:
    cells = [[_cell(each) for each in row] for row in acuity.grid]
    if any(map(any, cells)):
        figure = blank(3.1)
        axes = figure.add_subplot()
        plots.paint(axes, ("top", "middle", "bottom"), ("left", "centre", "right"), cells)
        caption = "Accuracy by where in the picture the detail is."
        yield Chart(f"Position grid: {series.name}", figure, caption)


def _cell(found: Accuracy) -> plots.Cell | None:
    if found.value is None:
        return None
    text = f"{number(found.value, 0)} {span(found.interval, 0)}\n{count(found.items, 'item')}"
    return plots.Cell(text, found.value / 100)
