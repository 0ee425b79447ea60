"""Finds the ways of scoring a run that give a published figure."""

import re
from collections.abc import Sequence

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.experiments.rescorings import Scoring

_NUMBER = re.compile(r"([-+]?\d{0,12}(?:\.(\d{1,20}))?)\s*(%?)")


class PublishedNumber(Struct, frozen=True):
    """A published number. Its digits say how closely another must agree."""

    value: float
    digits: int
    may_be_fraction: bool

    @classmethod
    def parse(cls, given: str | float) -> "PublishedNumber":
        found = _NUMBER.fullmatch(str(given).strip().replace("\N{MINUS SIGN}", "-"))
        if not (found and re.search(r"\d", found[1])):
            raise InputError(f'--published takes a number such as 41.67, not "{given}"')
        value = float(found[1])
        return cls(value, len(found[2] or ""), 0 < value <= 1 and not found[3])

    def in_units_of(self, scoring: Scoring) -> "PublishedNumber":
        """A fraction such as 0.4167 is 41.67 for a percentage, unless it is nearer as it is."""
        scaled = PublishedNumber(100 * self.value, self.digits - 2, False)
        nearer = abs(scaled.value - scoring.value) < abs(self.value - scoring.value)
        return scaled if self.may_be_fraction and scoring.digits == 1 and nearer else self

    def gap_to(self, scoring: Scoring) -> float:
        return scoring.value - self.in_units_of(scoring).value

    def is_given_by(self, scoring: Scoring) -> bool:
        half_a_step = 0.5 * 10.0 ** -self.in_units_of(scoring).digits
        return abs(self.gap_to(scoring)) <= half_a_step + 1e-9


class PublishedMatches(Struct, frozen=True, kw_only=True):
    value: float
    digits: int
    matches: list[Scoring]
    """Those that round to the figure, the fewest changes first."""
    nearest: Scoring
    difference: float
    """The nearest one's value minus the published figure."""
    own_difference: float
    """The run's own value minus the published figure."""
    within_interval: bool
    """Whether the figure lies in the run's own interval."""


def trace(figure: PublishedNumber, scorings: Sequence[Scoring]) -> PublishedMatches:
    """`scorings` starts with the run's own."""
    matches = [each for each in scorings if figure.is_given_by(each)]
    nearest = next(iter(matches), None) or min(scorings, key=lambda it: abs(figure.gap_to(it)))
    own, shown = scorings[0], figure.in_units_of(nearest)
    return PublishedMatches(
        value=shown.value,
        digits=max(0, shown.digits),
        matches=matches,
        nearest=nearest,
        difference=figure.gap_to(nearest),
        own_difference=figure.gap_to(own),
        within_interval=own.interval[0] <= figure.in_units_of(own).value <= own.interval[1],
    )
