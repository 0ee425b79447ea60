"""The search split: a described thing to put a box around, in a crowd that may lack it."""

from msgspec import Struct

from snellen.benchmarks.eyechart.canvas import SIDE, Box, Canvas
from snellen.benchmarks.eyechart.dice import Dice
from snellen.benchmarks.eyechart.families.search import hide
from snellen.benchmarks.eyechart.park import Crowd, spot_in
from snellen.benchmarks.eyechart.plan import POSITIONS
from snellen.benchmarks.eyechart.things import Thing

SIZES = (84, 30, 60, 15, 42, 10, 21)
"""Larger than in the other splits, since a box must be placed as well as a shape made out."""
_ONE_ABSENT_IN = 5


class Hunt(Struct, frozen=True):
    sought: Thing
    crowd: Crowd
    size: int
    cell: int
    box: Box | None
    """From 0 to 1; None if the thing is absent."""


def hunt(seed: int, n: int) -> Hunt:
    size, cell = SIZES[n % len(SIZES)], (4 * n + seed) % len(POSITIONS)
    present = n % _ONE_ABSENT_IN != _ONE_ABSENT_IN - 1
    sought, crowd = hide(Dice("search facts", seed, n), present)
    left, top, right, bottom = sought.box(spot_in(cell, _look(seed, n), size), size)
    box = left / SIDE, top / SIDE, right / SIDE, bottom / SIDE
    return Hunt(sought, crowd, size, cell, box if present else None)


def paint_hunt(seed: int, n: int) -> Canvas:
    planned = hunt(seed, n)
    canvas = Canvas(planned.size, planned.cell)
    planned.crowd.paint(canvas, _look(seed, n))
    return canvas


def _look(seed: int, n: int) -> Dice:
    return Dice("search look", seed, n)
