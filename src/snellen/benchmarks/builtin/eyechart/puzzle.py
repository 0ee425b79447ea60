"""What a family of pictures provides."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from msgspec import Struct

from snellen.benchmarks.builtin.eyechart.canvas import Canvas
from snellen.benchmarks.builtin.eyechart.seeded import SeededRandom

OPTIONS = 4
T = TypeVar("T")


class Scene(Protocol):
    """The facts that a picture shows, as plain data."""

    def paint(self, canvas: Canvas, rng: SeededRandom) -> None:
        """`rng` decides only the look: colours, orientation, scenery."""


class Puzzle(Struct, frozen=True):
    question: str
    options: tuple[str, ...]
    scene: Scene
    second: Scene | None = None
    """Another picture, painted with the same random draws so that only the facts differ."""
    needs_options: bool = False
    """The question makes no sense alone, so the short form lists the candidates."""


class Family(Struct, frozen=True):
    name: str
    tasks: tuple[str, ...]
    make_puzzle: Callable[[str, SeededRandom, int], Puzzle]
    """Makes a puzzle from a task, a generator and the index of the right option.

    That index may change the scene but never the question or the options, so no text can
    give the answer away.
    """
    placed: tuple[str, ...] = ()
    """The tasks whose detail has one place: the canvas's cell."""


def as_options(candidates: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(str, candidates))[:OPTIONS]


def on_grid(entries: Sequence[T], first_at: int, rng: SeededRandom) -> list[T]:
    """Return nine entries in reading order: the first in the cell given, the rest anywhere."""
    rest = rng.shuffled(entries[1:])
    return [*rest[:first_at], entries[0], *rest[first_at:]]
