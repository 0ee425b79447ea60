"""Which family, task, size, place and right option item n has, so that every prefix is balanced."""

from functools import lru_cache

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.families import (
    bar,
    line,
    maps,
    page,
    pair,
    pie,
    search,
    sign,
    spatial,
    table,
)
from snellen.benchmarks.builtin.eyechart.puzzle import OPTIONS, Family
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom

FAMILIES = tuple(
    module.FAMILY for module in (bar, maps, table, search, sign, line, page, spatial, pie, pair)
)
SIZES = (18, 7, 13, 4, 10, 3, 5)
"""The height of capitals and digits, or a thing's longer side, in pixels.

Their number is prime, so they meet every family, task and cell in turn.
"""
POSITIONS = (
    *("top left", "top centre", "top right"),
    *("middle left", "centre", "middle right"),
    *("bottom left", "bottom centre", "bottom right"),
)

_BLOCK = OPTIONS * len(FAMILIES)
_PLACED = [(family.name, task) for family in FAMILIES for task in family.placed]


class ItemPlan(Struct, frozen=True):
    family: Family
    task: str
    size: int
    cell: int
    right: int


def plan(seed: int, n: int) -> ItemPlan:
    """The families take turns, each steps through its tasks, and each task through the cells."""
    turn, place = divmod(n, len(FAMILIES))
    family = FAMILIES[place]
    task = family.tasks[(turn + seed) % len(family.tasks)]
    start = _PLACED.index((family.name, task)) if task in family.placed else 0
    return ItemPlan(
        family=family,
        task=task,
        size=SIZES[n % len(SIZES)],
        cell=(4 * start + turn // len(family.tasks) + seed) % len(POSITIONS),
        right=_right_options(seed, n // _BLOCK)[n % _BLOCK],
    )


@lru_cache(maxsize=16)
def _right_options(seed: int, block: int) -> tuple[int, ...]:
    """Fill a block at random, with each option once in each run of four and in each family."""
    rng = SeededRandom("right options", seed, block)
    while True:  # Starting again at a dead end is far quicker than backing out of it.
        chosen: list[int] = []
        for n in range(_BLOCK):
            taken = chosen[n - n % OPTIONS :] + chosen[n % len(FAMILIES) :: len(FAMILIES)]
            if not (free := [right for right in range(OPTIONS) if right not in taken]):
                break
            chosen.append(rng.pick(free))
        else:
            return tuple(chosen)
