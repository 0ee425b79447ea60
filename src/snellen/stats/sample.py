"""The items of a metric. A mean is scale × Σ share × (weighted mean score within a stratum).

Accuracy has one stratum and a macro mean one for each category. F1 gives a true positive weight 2
and score 1, either error weight 1 and score 0, and a true negative weight 0.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from msgspec import Struct, field

T = TypeVar("T")


class Term(Struct, frozen=True):
    unit: str
    """With the stratum, pairs this term with its like in another run."""
    cluster: str
    """Terms of one cluster may be related, also across strata; clusters are independent."""
    score: float
    weight: float = 1.0
    stratum: str = ""
    statistics: tuple[Any, ...] = ()
    """One for each repeat, if the metric's aggregator has statistics of its own."""

    @property
    def values(self) -> tuple[Any, ...]:
        """What an aggregator combines."""
        return self.statistics or (self.score,)


class Sample(Struct, frozen=True, dict=True):
    terms: tuple[Term, ...]
    shares: dict[str, float] = field(default_factory=lambda: {"": 1.0})
    """Each stratum's share. Those with no weight drop out, and the rest are renormalised."""
    scale: float = 100.0
    bounds: tuple[float, float] = (0.0, 1.0)
    """The range of a score, before scaling."""

    def derived(self, function: "Callable[[Sample], T]") -> T:
        """Return `function(self)`, computed once: one sample may be compared with many."""
        if function not in self._derived:
            self._derived[function] = function(self)
        return cast(T, self._derived[function])

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}

    def fraction(self, score: float) -> float:
        """Where a score lies in its range, from 0 to 1."""
        return (score - self.bounds[0]) / (self.bounds[1] - self.bounds[0])

    def scaled(self, fraction: float) -> float:
        """A place in the range of scores, on the published scale."""
        return self.scale * (self.bounds[0] + fraction * (self.bounds[1] - self.bounds[0]))

    @property
    def span(self) -> float:
        """The distance from the worst value to the best."""
        return self.scale * (self.bounds[1] - self.bounds[0])
