"""A corpus figure that is one sum over another, such as errors over characters."""

from collections.abc import Sequence
from typing import Any


def ratio_of_sums(pairs: Sequence[tuple[float, float]], weights: Any) -> Any:
    """An `Aggregator`'s `combine`, for statistics of a numerator and a denominator."""
    sums = weights @ pairs
    return sums[:, 0] / sums[:, 1]
