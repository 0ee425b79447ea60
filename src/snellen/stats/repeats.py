"""Statistics of repeats: pass@k, and how much noise comes from sampling and from the items."""

from collections.abc import Iterable, Sequence
from math import prod, sqrt
from statistics import fmean, stdev

from msgspec import Struct


class Noise(Struct, frozen=True):
    """Standard errors of the mean over items and repeats. They add in squares."""

    sampling: float
    """From sampling replies: more repeats shrink it."""
    item: float
    """From the choice of items: only more items shrink it."""
    between_passes: float
    """The standard deviation of the scores of whole passes: first repeats, second repeats..."""
    items: int
    repeats: int


def split_noise(scores: Iterable[Sequence[float]], scale: float = 100.0) -> Noise | None:
    """A one-way analysis of variance of each item's repeated scores, taking items as independent.

    Items that lack a repeat are left out. None unless two items have two repeats.
    """
    rows = list(scores)
    repeats = max(map(len, rows), default=0)
    rows = [row for row in rows if len(row) == repeats]
    if repeats < 2 or len(rows) < 2:
        return None
    sampling = fmean(map(_variance, rows)) / repeats / len(rows)
    total = _variance([fmean(row) for row in rows]) / len(rows)
    return Noise(
        sampling=scale * sqrt(sampling),
        item=scale * sqrt(max(0.0, total - sampling)),
        between_passes=scale * stdev(map(fmean, zip(*rows, strict=True))),
        items=len(rows),
        repeats=repeats,
    )


def pass_at(k: int, scores: Sequence[float]) -> float:
    """Return the chance that k of the repeats, drawn without replacement, include a score of 1.

    This is 1 - C(wrong, k) / C(repeats, k), the unbiased estimator of arXiv:2107.03374.
    """
    wrong = sum(score < 1 for score in scores)
    return 1.0 if wrong < k else 1 - prod((wrong - at) / (len(scores) - at) for at in range(k))


def _variance(values: Sequence[float]) -> float:
    # statistics.variance works in exact fractions, which is slow for thousands of items.
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values) / (len(values) - 1)
