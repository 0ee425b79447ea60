"""A park seen from above, with things scattered over it so that none hides another."""

from collections.abc import Iterable

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas, Point
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom
from snellen.benchmarks.builtin.eyechart.things import Thing

_GAP = 4
_CROWD_SIZES = (8, 12, 16, 20, 26, 32)
# Grass, mown grass and paths.
_GROUNDS = (("#cfe6b0", "#c5dfa3", "#efe6d0"), ("#dbe8bd", "#d1e1af", "#e6e3dc"))


def spot_in(cell: int, rng: SeededRandom, size: float) -> Point:
    """Return the centre of a square that lies wholly in a cell of the 3 x 3 grid."""
    row, column = divmod(cell, 3)
    reach = int((SIDE / 3 - size) / 2) - _GAP
    x, y = (round(SIDE * (part + 0.5) / 3) + rng.between(-reach, reach) for part in (column, row))
    return x, y


class Park:
    def __init__(self, canvas: Canvas, rng: SeededRandom) -> None:
        self._canvas, self._dice = canvas, rng
        self._taken: list[tuple[float, float, float]] = []
        grass, mown, gravel = rng.pick(_GROUNDS)
        canvas.fill(grass)
        for _ in range(6):
            canvas.disc((rng.between(0, SIDE), rng.between(0, SIDE)), rng.between(40, 90), mown)
        for order in (1, -1):
            start, bend, end = (rng.between(60, SIDE - 60) for _ in range(3))
            path = [
                (SIDE * t, start * (1 - t) ** 2 + 2 * bend * t * (1 - t) + end * t * t)[::order]
                for t in (step / 12 for step in range(-1, 14))
            ]
            canvas.line([(x, y) for x, y in path], gravel, 22)

    def claim(self, size: float, at: Point | None = None) -> Point:
        """Reserve a square, around `at` or wherever there is room."""
        edge = int(size / 2) + _GAP
        while at is None:
            x, y = (self._dice.between(edge, SIDE - edge) for _ in range(2))
            if all(abs(x - a) > edge + r or abs(y - b) > edge + r for a, b, r in self._taken):
                at = x, y
        self._taken.append((*at, size / 2))
        return at

    def scatter(self, things: Iterable[Thing], size: int) -> None:
        for thing in things:
            thing.paint(self._canvas, self.claim(size), size)

    def plant(self, trees: int) -> None:
        for _ in range(trees):
            x, y = self.claim(30)
            self._canvas.box((x - 2, y, x + 2, y + 15), "#6b5138")
            for dx, dy, leaves in ((-6, 0, "#5c9a55"), (6, 0, "#4f8c4b"), (0, -6, "#68a75e")):
                self._canvas.disc((x + dx, y + dy), 9, leaves)


class Crowd(Struct, frozen=True):
    sought: Thing | None
    """It stands in the canvas's cell. None leaves that spot empty."""
    alike: tuple[Thing, ...]
    """These have the same size, so that size doesn't single it out."""
    others: tuple[Thing, ...] = ()
    """Other things, of any size."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        spot = spot_in(canvas.cell, rng, canvas.size)  # The first draw, so it can be predicted.
        park = Park(canvas, rng)
        park.claim(canvas.size, spot)
        if self.sought:
            self.sought.paint(canvas, spot, canvas.size)
        park.scatter(self.alike, canvas.size)
        park.plant(10)
        sizes = sorted((rng.pick(_CROWD_SIZES) for _ in self.others), reverse=True)
        for thing, size in zip(self.others, sizes, strict=True):
            park.scatter([thing], size)
