"""What a family of pictures provides."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from msgspec import Struct

from snellen.benchmarks.eyechart.canvas import Canvas
from snellen.benchmarks.eyechart.dice import Dice

OPTIONS = 4
T = TypeVar("T")


class Scene(Protocol):
    """The facts that a picture shows, as plain data."""

    def paint(self, canvas: Canvas, dice: Dice) -> None:
        """`dice` decide only the look: colours, orientation, scenery."""


class Puzzle(Struct, frozen=True):
    question: str
    options: tuple[str, ...]
    scene: Scene
    second: Scene | None = None
    """Another picture, painted with the same dice so that only the facts differ."""
    needs_options: bool = False
    """The question makes no sense alone, so the short form lists the candidates."""


class Family(Struct, frozen=True):
    name: str
    tasks: tuple[str, ...]
    pose: Callable[[str, Dice, int], Puzzle]
    """From a task, dice and the index of the option that is to be right.

    That index may change the scene but never the question or the options, so no text can
    give the answer away.
    """
    placed: tuple[str, ...] = ()
    """The tasks whose detail has one place: the canvas's cell."""


def as_options(candidates: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(str, candidates))[:OPTIONS]


def on_grid(entries: Sequence[T], first_at: int, dice: Dice) -> list[T]:
    """Nine entries in reading order: the first in the cell given, the rest anywhere."""
    rest = dice.shuffled(entries[1:])
    return [*rest[:first_at], entries[0], *rest[first_at:]]
