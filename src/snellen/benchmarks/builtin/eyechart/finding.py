"""The search split: a described thing to put a box around, in a crowd that may lack it."""

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Box, Canvas
from snellen.benchmarks.builtin.eyechart.families.search import target_and_crowd
from snellen.benchmarks.builtin.eyechart.park import Crowd, spot_in
from snellen.benchmarks.builtin.eyechart.plan import POSITIONS
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import Thing

SIZES = (84, 30, 60, 15, 42, 10, 21)
"""Larger than in the other splits, since a box must be placed and not only a shape recognised."""
_ONE_ABSENT_IN = 5


class SearchPlan(Struct, frozen=True):
    sought: Thing
    crowd: Crowd
    size: int
    cell: int
    box: Box | None
    """From 0 to 1; None if the thing is absent."""


def plan_search(seed: int, n: int) -> SearchPlan:
    size, cell = SIZES[n % len(SIZES)], (4 * n + seed) % len(POSITIONS)
    present = n % _ONE_ABSENT_IN != _ONE_ABSENT_IN - 1
    sought, crowd = target_and_crowd(SeededRandom("search facts", seed, n), present)
    left, top, right, bottom = sought.box(spot_in(cell, _look(seed, n), size), size)
    box = left / SIDE, top / SIDE, right / SIDE, bottom / SIDE
    return SearchPlan(sought, crowd, size, cell, box if present else None)


def paint_search(seed: int, n: int) -> Canvas:
    planned = plan_search(seed, n)
    canvas = Canvas(planned.size, planned.cell)
    planned.crowd.paint(canvas, _look(seed, n))
    return canvas


def _look(seed: int, n: int) -> SeededRandom:
    return SeededRandom("search look", seed, n)
