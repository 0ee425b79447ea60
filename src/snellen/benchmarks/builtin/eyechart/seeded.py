"""Seeded choices that come out the same on every machine and Python version."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

from snellen.core.hashing import digest

T = TypeVar("T")


class SeededRandom:
    """Built on `Random.random` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, *key: object) -> None:
        self._random = Random(int(digest(*key), 16)).random

    def between(self, low: int, high: int) -> int:
        """Return a whole number from the range, both ends included."""
        return low + int(self._random() * (high - low + 1))

    def flip(self) -> bool:
        return self._random() < 0.5

    def pick(self, values: Sequence[T]) -> T:
        return values[self.between(0, len(values) - 1)]

    def shuffled(self, values: Iterable[T]) -> list[T]:
        return sorted(values, key=lambda _: self._random())

    def sample(self, values: Iterable[T], count: int) -> list[T]:
        return self.shuffled(values)[:count]

    def spaced(self, count: int, low: int, high: int, gap: int) -> list[int]:
        """Return `count` numbers from `low` to `high`, at least `gap` apart, in random order."""
        starts = sorted(self.between(low, high - gap * (count - 1)) for _ in range(count))
        return self.shuffled(start + gap * rank for rank, start in enumerate(starts))
