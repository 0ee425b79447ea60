"""One run's side of a paired comparison. What follows from it alone is computed once."""

from collections.abc import Sequence
from functools import cached_property

from snellen.analysis.alignment import unit_name
from snellen.answers.registry import kinds_in
from snellen.core.protocol import Metric
from snellen.core.result import LEFT_OUT, MISSING, Result
from snellen.results.figures import by_group
from snellen.results.metrics import End, to_sample
from snellen.stats.sample import Sample


class Side:
    def __init__(self, results: Sequence[Result] = ()) -> None:
        self.results = results
        self._samples: list[tuple[Metric, End | None, Sample]] = []

    @cached_property
    def names(self) -> tuple[list[str], list[str | None]]:
        """The items' ids, and their units."""
        items = [result.case.item for result in self.results]
        return [item.id for item in items], [item.unit for item in items]

    @cached_property
    def left_out(self) -> frozenset[str]:
        """The units that have an item without a score."""
        return frozenset(unit_name(r.case) for r in self.results if r.status in LEFT_OUT)

    @cached_property
    def has_missing(self) -> bool:
        return any(result.status in MISSING for result in self.results)

    @cached_property
    def compares_every_metric(self) -> bool:
        return any(kind.compares_every_metric for kind in kinds_in(r.case for r in self.results))

    @cached_property
    def groups(self) -> "dict[str, dict[str, Side]]":
        return {
            column: {value: Side(members) for value, members in groups.items()}
            for column, groups in by_group(self.results).items()
        }

    def sample(self, metric: Metric, missing: End | None = None) -> Sample:
        for known, end, sample in self._samples:
            if (known, end) == (metric, missing):
                return sample
        sample = to_sample(self.results, metric, missing)
        self._samples.append((metric, missing, sample))
        return sample

    def without(self, units: frozenset[str]) -> "Side":
        if not (units and (own := units & self._units)):
            return self
        # Any other set depends on the other run, and so isn't worth keeping.
        return self._scored if own == self.left_out else self._without(own)

    @cached_property
    def _units(self) -> frozenset[str]:
        return frozenset(unit_name(result.case) for result in self.results)

    @cached_property
    def _scored(self) -> "Side":
        return self._without(self.left_out)

    def _without(self, units: frozenset[str]) -> "Side":
        return Side([result for result in self.results if unit_name(result.case) not in units])
