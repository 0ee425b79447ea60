"""A metric's value with its 95% interval: Wilson's, at the sample's effective size."""

from collections.abc import Iterable
from math import hypot, sqrt
from statistics import fmean

from msgspec import Struct

from snellen.stats.sample import Sample
from snellen.stats.student import Z
from snellen.stats.variance import effective_size, linearise


class Estimate(Struct, frozen=True):
    value: float
    low: float
    high: float
    units: int
    clusters: int
    step: float = 0.0
    """How far one independent item moves the value, which `unpaired` allows for."""


def estimate(sample: Sample) -> Estimate | None:
    """The value and interval on the sample's scale, or None if it has no weight."""
    figure = linearise(sample)
    if figure is None:
        return None
    size = effective_size(figure, figure.value * (1 - figure.value))
    low, high = wilson(figure.value, size)
    return Estimate(
        value=sample.scaled(figure.value),
        low=sample.scaled(low),
        high=sample.scaled(high),
        units=len({term.unit for term in sample.terms}),
        clusters=len(set(figure.clusters)),
        step=sample.span / size,
    )


def wilson(rate: float, size: float) -> tuple[float, float]:
    shrinkage = Z * Z / size
    centre = (rate + shrinkage / 2) / (1 + shrinkage)
    margin = sqrt(shrinkage * rate * (1 - rate) + shrinkage * shrinkage / 4) / (1 + shrinkage)
    # Rounding must push neither end past the rate or out of 0..1.
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))


def mean_of(estimates: Iterable[Estimate]) -> Estimate:
    """The plain mean of one or more independent estimates.

    The distances to the lower ends add in squares, as do those to the upper ends (MOVER).
    """
    parts = list(estimates)
    value = fmean(part.value for part in parts)
    return Estimate(
        value=value,
        low=value - hypot(*(part.value - part.low for part in parts)) / len(parts),
        high=value + hypot(*(part.high - part.value for part in parts)) / len(parts),
        units=sum(part.units for part in parts),
        clusters=sum(part.clusters for part in parts),
        step=fmean(part.step for part in parts) / len(parts),
    )
