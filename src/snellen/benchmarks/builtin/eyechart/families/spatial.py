"""Things in a park to count, or whose places to relate."""

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import Canvas
from snellen.benchmarks.builtin.eyechart.park import Crowd, Park, spot_in
from snellen.benchmarks.builtin.eyechart.puzzle import OPTIONS, Family, Puzzle, as_options
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import COLOURS, KINDS, Thing, assorted

_THINGS = 24  # Always as many, so that counting blobs doesn't help.
_GROUPS = 5
_SIDES = {"Left": "to the left of", "Right": "to the right of", "Above": "above", "Below": "below"}
_STEPS = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))


class Groups(Struct, frozen=True):
    groups: tuple[tuple[Thing, ...], ...]
    """Each is a thing and one on each of its sides. The first stands in the canvas's cell."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        park, pitch = Park(canvas, rng), canvas.size * 1.4 + 2
        room = 3 * pitch + 12
        for index, group in enumerate(self.groups):
            x, y = park.claim(room, None if index else spot_in(canvas.cell, rng, room))
            for thing, (dx, dy) in zip(group, _STEPS, strict=True):
                thing.paint(canvas, (x + dx * pitch, y + dy * pitch), canvas.size)
        park.plant(14)


def _make_puzzle(task: str, rng: SeededRandom, right: int) -> Puzzle:
    anchor, *kinds = rng.sample(KINDS, 1 + OPTIONS)
    if task == "count":
        counts = rng.sample(range(1, 8), OPTIONS)
        counted = [Thing(anchor, rng.pick(COLOURS)) for _ in range(counts[right])]
        rest = assorted(rng, _THINGS - len(counted), but=lambda thing: thing.kind == anchor)
        question = f"How many {anchor}s are in the picture?"
        return Puzzle(question, as_options(counts), Crowd(None, (*counted, *rest)))
    sides = rng.shuffled(_SIDES)
    if task == "neighbour":
        question = f"What is directly {_SIDES[sides[0]]} the {anchor}?"
        options, around = kinds, dict(zip(sides, kinds[right:] + kinds[:right], strict=True))
    else:
        question = f"In the picture, on which side of the {anchor} is the {kinds[0]}?"
        options, around = sides, dict(zip(sides[right:] + sides[:right], kinds, strict=True))
    named = (anchor, *(around[side] for side in _SIDES))
    first = tuple(Thing(kind, rng.pick(COLOURS)) for kind in named)
    others = (assorted(rng, len(named), lambda t: t.kind in named) for _ in range(_GROUPS - 1))
    return Puzzle(question, tuple(options), Groups((first, *others)))


FAMILY = Family(
    "spatial", ("count", "neighbour", "side"), _make_puzzle, placed=("neighbour", "side")
)
