"""How small a detail a model makes out on eyechart, and where in the picture."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from snellen.core.protocol import Metric, Protocol
from snellen.core.result import Result
from snellen.results.figures import by_group, figure
from snellen.results.run import Run
from snellen.stats.acuity import Curve, Level, fit

_OPEN_CHANCES = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25)
"""Without options a guess may still be right, but how often depends on the model."""


class Accuracy(Struct, frozen=True):
    value: float | None
    """In percent. None if no item was scored."""
    interval: tuple[float, float] | None
    items: int


class Acuity(Struct, frozen=True, kw_only=True):
    pixels: float | None
    """The size at which the model is halfway between chance and its best."""
    interval: tuple[float, float] | None
    share: float | None
    """`pixels` as a fraction of the picture's side."""
    share_interval: tuple[float, float] | None
    reason: str | None
    """Why the data fix no acuity, if they don't."""
    curve: Curve | None
    """Its rates go from 0 to 1."""
    sizes: dict[int, Accuracy]
    """Smallest first."""
    grid: tuple[tuple[Accuracy, ...], ...]
    """By position: three rows from the top, each from the left."""


def is_eyechart(protocol: Protocol) -> bool:
    """An import's source is its file, so it goes by the benchmark that it names."""
    if protocol.unknown:
        return protocol.benchmark in ("eyechart", "eyechart-search")
    return protocol.data.source == "eyechart"


def acuity_of(run: Run) -> Acuity | None:
    """None unless the run showed a model eyechart's pictures."""
    protocol = run.protocol
    if not is_eyechart(protocol) or "blind" in protocol.treatments:
        return None
    # Every run comes here, and only eyechart's should pay for loading its generator.
    from snellen.benchmarks.eyechart.canvas import SIDE
    from snellen.benchmarks.eyechart.plan import POSITIONS
    from snellen.benchmarks.eyechart.puzzle import OPTIONS

    scored = [result for result in run.results if result.score() is not None]
    groups = by_group(scored)
    levels = groups.get("size", {}).items()
    sizes = {int(size): members for size, members in levels if re.fullmatch(r"[1-9]\d{0,3}", size)}
    chances = (1 / OPTIONS,) if any(each.case.item.options for each in scored) else _OPEN_CHANCES
    found = fit([_level(size, members) for size, members in sizes.items()], chances)
    pixels = found.curve.threshold if found.curve and found.interval else None
    cells = [_accuracy(groups.get("position", {}).get(at, ()), protocol) for at in POSITIONS]
    return Acuity(
        pixels=pixels,
        interval=found.interval,
        share=pixels and pixels / SIDE,
        share_interval=found.interval and (found.interval[0] / SIDE, found.interval[1] / SIDE),
        reason=found.reason,
        curve=found.curve,
        sizes={size: _accuracy(members, protocol) for size, members in sizes.items()},
        grid=tuple(tuple(cells[start : start + 3]) for start in (0, 3, 6)),
    )


def _level(size: int, results: Sequence[Result]) -> Level:
    """An item's rotations are no independent trials, so they count once, with their mean."""
    units = defaultdict(list)
    for result in results:
        item = result.case.item
        units[item.unit or item.id].append(result.score() or 0.0)
    return Level(size, sum(map(fmean, units.values())), len(units))


def _accuracy(results: Sequence[Result], protocol: Protocol) -> Accuracy:
    if found := figure(results, Metric(), protocol):
        return Accuracy(found.value, (found.low, found.high), len(results))
    return Accuracy(None, None, 0)
