"""Boxes and descriptions: their spread, how they go with size, and objects that aren't there."""

from collections.abc import Iterator

import numpy as np

from snellen.analysis.grounding import Grounding, grounding_of
from snellen.results.run import Run
from snellen.web.report import plots
from snellen.web.report.arrangement import Arrangement
from snellen.web.report.blocks import Block, Chart
from snellen.web.report.drawing import colour, marker
from snellen.web.report.names import Names, Series

_ByModel = dict[Series, Grounding]
_MOST_DOTS = 1500


def groundings(report: Arrangement) -> Iterator[Block]:
    for board in report.boards:
        found = {report.names.marked(r): each for r in board.runs if (each := grounding_of(r))}
        absent = _hallucination(board.runs, report.names)
        if charts := [*_spread(found), *_sizes(found), *_grades(found), *absent]:
            yield Block(
                title=board.title,
                source=board.source,
                notices=list(_cautions(found)),
                charts=charts,
            )


def _cautions(found: _ByModel) -> Iterator[str]:
    for series, each in found.items():
        if each.advice:
            yield f"{series.name}: {each.advice}"
        if each.points_only:
            yield f"{series.name} gives points, which have no area: go by centre_inside, not GIoU."


def _located(found: Grounding) -> list[tuple[float, float]]:
    """The size and the GIoU of each object that was found."""
    return [(each.size, each.giou) for each in found.points if each.giou is not None]


def _spread(found: _ByModel) -> Iterator[Chart]:
    if not any(map(_located, found.values())):
        return
    figure, axes = plots.plane("GIoU", "% of the objects", 3.1)
    handles = {}
    for series, each in found.items():
        if gious := [giou for _, giou in _located(each)]:
            counts, edges = np.histogram(gious, bins=16, range=(-1, 1))
            heights, tone = 100 * counts / len(each.points), colour(series.number)
            axes.stairs(heights, edges, color=tone, fill=True, alpha=0.12)
            label = f"{series.name}: {len(gious):,} of {len(each.points):,} found"
            handles[label] = axes.stairs(heights, edges, color=tone, lw=1.6)
    plots.legend(figure, handles)
    caption = "1 is the gold box exactly. Below 0, the boxes overlap little or not at all."
    yield Chart("Spread of GIoU", figure, caption)


def _sizes(found: _ByModel) -> Iterator[Chart]:
    sized = {s: [pair for pair in _located(each) if pair[0] > 0] for s, each in found.items()}
    if not any(sized.values()):
        return
    figure, axes = plots.plane("size of the object, in % of the picture", "GIoU")
    handles, step = {}, 1 + sum(map(len, sized.values())) // _MOST_DOTS
    for series, pairs in filter(lambda each: each[1], sized.items()):
        (sizes, gious), tone = np.array(pairs).T, colour(series.number)
        shape, label = marker(series.number), series.name
        axes.plot(sizes[::step], gious[::step], shape, color=tone, ms=3.2, mew=0, alpha=0.5)
        for line in found[series].lines:
            if (line.x, line.y) == ("log10_size", "giou"):
                ends = np.array([sizes.min(), sizes.max()])
                axes.plot(ends, line.intercept + line.slope * np.log10(ends), color=tone, lw=2)
                label += f": R² {line.r_squared:.2f}"
        (handles[label],) = axes.plot([], [], shape, color=tone)
    axes.set(xscale="log", ylim=(-1.05, 1.05))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    plots.legend(figure, handles)
    caption = "The objects that were found. Each line is least squares on the logarithm of size."
    yield Chart("Size against GIoU", figure, caption + f" One in {step} is drawn." * (step > 1))


def _grades(found: _ByModel) -> Iterator[Chart]:
    graded = {series: each.grades for series, each in found.items() if each.grades}
    if rows := list(next(iter(graded.values()), ())):
        points = {
            series: [plots.Point(own[row].value, own[row].interval) for row in rows]
            for series, own in graded.items()
        }
        figure = plots.bars(rows, points, "% of the objects")
        yield Chart("Spread of grades", figure, "A judge's grade of each description; 3 is best.")


def _hallucination(runs: list[Run], names: Names) -> Iterator[Chart]:
    rates = {
        names.marked(run): found
        for run in runs
        if (
            found := plots.point(
                run.metrics.get("hallucination"), run.intervals.get("hallucination")
            )
        )
    }
    if rates:
        figure = plots.one_each(rates, "% of the absent objects")
        yield Chart("Hallucination", figure, "How often an object that isn't there got a box.")
