"""Tests of whether one model is worse than another by more than a margin, on several benchmarks."""

from collections.abc import Sequence
from statistics import NormalDist

from snellen.stats.paired import Z_POWER, Difference, p_from_margins
from snellen.stats.ranking import holm
from snellen.stats.student import Z
from snellen.stats.variance import NEGLIGIBLE


def p_worse(gaps: Sequence[Difference], margin: float) -> list[float]:
    """Return Holm's p-value that the first model's drop exceeds the margin, for each gap.

    They are two-sided, as the 95% intervals are, so equal models fall below 0.05 at most 2.5% of
    the time. Missing items count in the first model's favour.
    """
    return holm(
        [
            max(_p_drop(each, gap.lower_is_better, margin) for each in (gap, *(gap.extremes or ())))
            for gap in gaps
        ]
    )


def visible_drop(gap: Difference, benchmarks: int) -> float:
    """Return how far a true drop must exceed the margin to be caught four times in five."""
    corrected = NormalDist().inv_cdf(1 - 0.025 / benchmarks)
    return gap.detectable * (corrected + Z_POWER) / (Z + Z_POWER)


def _p_drop(gap: Difference, lower_is_better: bool, margin: float) -> float:
    drop, least = (gap.value, gap.low) if lower_is_better else (-gap.value, -gap.high)
    if drop <= margin:
        return 1.0
    if not margin:
        return gap.p_value
    reach = max(drop - least, NEGLIGIBLE)
    return max(gap.p_value, p_from_margins(drop - margin, reach, reach))
