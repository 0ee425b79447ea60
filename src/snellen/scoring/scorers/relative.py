"""VSI-Bench's mean relative accuracy."""

from fractions import Fraction

import numpy as np

from snellen.core.item import Case
from snellen.scoring.scorers.registry import match

_LIMITS = 1 - np.linspace(0.5, 0.95, 10)
"""Computed as the authors do, since the rounding decides errors that lie on a limit."""


def relative_accuracy(answer: str, case: Case) -> float:
    """A number scores the share of the limits 5%, 10% ... 50% that its relative error meets."""
    given, wanted = _number(answer), _number(case.gold[0])
    if case.kind != "number" or given is None or not wanted:
        return match(answer, case)
    return float(np.mean(abs(given - wanted) / abs(wanted) <= _LIMITS))


def _number(text: str) -> float | None:
    try:
        return float(Fraction(text) if "/" in text else text.replace(",", ""))
    except (ValueError, ArithmeticError):
        return None
