"""Paired comparison of two runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from snellen.analysis.alignment import same_items, same_units, unit_name
from snellen.analysis.gap import Gap
from snellen.answers.registry import kinds_in
from snellen.core.errors import InputError
from snellen.core.protocol import Metric
from snellen.core.result import LEFT_OUT, MISSING, Result
from snellen.results.figures import by_group
from snellen.results.metrics import End, to_sample
from snellen.results.run import Run
from snellen.scoring.clusters import few_clusters
from snellen.stats.aggregators import aggregator_of
from snellen.stats.paired import Difference, shared, unpaired
from snellen.stats.ranking import holm
from snellen.stats.sample import Sample
from snellen.stats.sequential import anytime_difference

ALPHA = 0.05

K = TypeVar("K")

_PAIRED_FIELDS = (
    "macro", "scale", "summed", "bounds", "over", "lacking", "aggregator_name", "lower_is_better",
    "pass_at", "majority", "by",
)  # fmt: skip
"""Two metrics must agree in these for their terms to pair up."""


class Change(Struct, frozen=True, kw_only=True):
    """A paired difference."""

    difference: float
    interval: tuple[float, float]
    p_value: float
    complete: bool
    """False if either run lacks some of the items."""
    p_worst: float
    """The p-value if every missing item went against the leader. Verdicts use this one."""
    lower_is_better: bool = False

    @property
    def lead(self) -> float:
        """The difference with its sign set so that it is positive if the first run did better."""
        return -self.difference if self.lower_is_better else self.difference


class Corrected(Change, frozen=True, kw_only=True):
    """A difference that is corrected for multiple tests, as over a column's groups."""

    p_corrected: float
    """`p_worst`, corrected for their number."""
    items: int


class Pair(Struct, frozen=True, kw_only=True):
    """Run a minus run b."""

    a: str
    b: str
    model_a: str
    model_b: str
    benchmark: str
    metric: str
    lower_is_better: bool
    digits: int
    """The decimal places worth showing."""
    difference: float
    interval: tuple[float, float]
    p_value: float
    complete: bool
    """False if either run lacks some of the items."""
    bounds: tuple[float, float] | None
    """The lowest and the highest difference that the missing items could make."""
    p_worst: float
    """The p-value if every missing item went against the leader."""
    p_corrected: float
    """`p_worst`, corrected for the number of pairs on the benchmark."""
    winner: str | None
    """The model that leads by more than chance, whatever the missing items turn out to be."""
    paired: bool
    """False if the runs have no item in common."""
    items: int
    clusters: int
    won: int
    lost: int
    won_items: list[str]
    lost_items: list[str]
    detectable: float
    """The smallest true difference that this many items would show four times in five."""
    groups: dict[str, dict[str, Corrected]]
    metrics: dict[str, Corrected]
    """The other metrics, such as each field's, if the answer kind compares them."""
    varied: dict[str, str]
    gap: Gap | None
    notes: list[str]


class Matched:
    """The items that two runs have in common."""

    def __init__(self, a: Run, b: Run) -> None:
        self._runs = a, b
        self._protocols = a.protocol, b.protocol
        items = same_items(a, b)
        units = same_units(a, b, items)
        common = set(units.values())
        theirs = [result for result in b.results if unit_name(result.case) in units]
        # Both lists hold the missing items too, and go by a's names.
        self._ours = [result for result in a.results if unit_name(result.case) in common]
        self._theirs = [_renamed(result, items, units) for result in theirs]
        self._left_out = {
            unit_name(r.case) for r in (*self._ours, *self._theirs) if r.status in LEFT_OUT
        }
        self.ours = self._scored(self._ours)
        """a's results for the items that both runs scored."""
        self.theirs = [r for r in theirs if units[unit_name(r.case)] not in self._left_out]
        """b's results for those, under b's own ids."""

    def difference(self, metric: Metric | None = None) -> Difference | None:
        return self._difference(self._ours, self._theirs, metric)

    def unpaired(self) -> Difference:
        """Return the difference of two runs that have no scored item in common."""
        a, b = self._runs
        if a.lower_is_better != b.lower_is_better:
            raise InputError(f"{a.metric} and {b.metric} point opposite ways: compare one metric")

        def gap(*ends: End) -> Difference | None:
            ours, theirs = (
                aggregator_of(metric).estimate(to_sample(run.results, metric, end))
                for run, end in zip(self._runs, ends, strict=True)
                for metric in run.protocol.metrics[:1]
            )
            return unpaired(ours, theirs) if ours and theirs else None

        ours, theirs = a.estimate(), b.estimate()
        assert ours is not None
        assert theirs is not None
        found = replace(unpaired(ours, theirs), lower_is_better=a.lower_is_better)
        return found if a.complete and b.complete else self._bounded(found, gap(0, 1), gap(1, 0))

    def by_group(self) -> dict[str, dict[str, Difference]]:
        theirs = by_group(self._theirs)
        return {
            column: {
                value: found
                for value, members in groups.items()
                if (found := self._difference(members, theirs.get(column, {}).get(value, [])))
            }
            for column, groups in by_group(self._ours).items()
            if 1 < len(groups) < len(self._ours)
        }

    def by_metric(self) -> dict[str, Difference]:
        if not any(kind.compares_every_metric for kind in kinds_in(r.case for r in self._ours)):
            return {}
        ours, theirs = (protocol.metrics for protocol in self._protocols)
        return {m.name: found for m in ours[1:] if m in theirs and (found := self.difference(m))}

    def won_and_lost(self) -> tuple[list[str], list[str]]:
        leads: dict[str, float] = defaultdict(float)
        headline, (ours, theirs) = self._protocols[0].metrics[0], self._samples
        sign = -1 if headline.lower_is_better else 1
        for x, y in zip(ours.terms, theirs.terms, strict=True):
            if not x.statistics:
                # Centred, so that a term of no weight, a true negative, beats an error.
                leads[x.unit] += sign * (x.weight * (x.score - 0.5) - y.weight * (y.score - 0.5))
            elif x.statistics != y.statistics:
                a, b = (aggregator_of(headline).value(replace(ours, terms=(t,))) for t in (x, y))
                leads[x.unit] += 0.0 if a is None or b is None else sign * (a - b)
        return (
            [unit for unit, lead in leads.items() if lead > 1e-9],
            [unit for unit, lead in leads.items() if lead < -1e-9],
        )

    def few_clusters(self) -> str | None:
        return few_clusters(self._samples[0])

    @cached_property
    def _samples(self) -> tuple[Sample, Sample]:
        ours, theirs = self._metrics(None)
        return shared(to_sample(self.ours, ours), to_sample(self._scored(self._theirs), theirs))

    def _scored(self, results: Sequence[Result]) -> list[Result]:
        return [result for result in results if unit_name(result.case) not in self._left_out]

    def _metrics(self, metric: Metric | None) -> tuple[Metric, Metric]:
        """Each run's own headline if their terms pair up, and otherwise a's for both."""
        if metric:
            return metric, metric
        ours, theirs = (protocol.metrics[0] for protocol in self._protocols)
        alike = all(getattr(ours, part) == getattr(theirs, part) for part in _PAIRED_FIELDS)
        alike &= ours.lacking == "zero" or ours.score == theirs.score
        rotated = any(protocol.circular for protocol in self._protocols)
        return ours, theirs if alike and (rotated or ours.units == theirs.units) else ours

    def _difference(
        self, ours: Sequence[Result], theirs: Sequence[Result], metric: Metric | None = None
    ) -> Difference | None:
        first, second = self._metrics(metric)
        found = self._test(
            to_sample(self._scored(ours), first), to_sample(self._scored(theirs), second), first
        )
        if not (found and (self._damaged or any(r.status in MISSING for r in (*ours, *theirs)))):
            return found
        lowest = self._test(to_sample(ours, first, 0), to_sample(theirs, second, 1), first)
        highest = self._test(to_sample(ours, first, 1), to_sample(theirs, second, 0), first)
        return self._bounded(found, lowest, highest)

    def _test(self, a: Sample, b: Sample, metric: Metric) -> Difference | None:
        if not (a.terms and b.terms):
            return None
        if metric.is_mean and any(protocol.until_decided for protocol in self._protocols):
            heaviest = max(protocol.largest_cluster for protocol in self._protocols)
            found = anytime_difference(a, b, heaviest=heaviest)
        else:
            found = aggregator_of(metric).difference(a, b)
        return replace(found, lower_is_better=metric.lower_is_better) if found else None

    @property
    def _damaged(self) -> bool:
        """A run's file has lost lines, so it isn't known which items are missing."""
        return any(len(run.results) < run.protocol.data.items for run in self._runs)

    def _bounded(
        self, found: Difference, lowest: Difference | None, highest: Difference | None
    ) -> Difference:
        if lowest is None or highest is None or self._damaged:
            span = to_sample(self._runs[0].results, self._protocols[0].metrics[0]).span
            span = max(span, abs(found.value))
            highest = replace(found, value=span, low=span, high=span)
            lowest = -highest
        return replace(found, extremes=(lowest, highest))


def _renamed(result: Result, items: Mapping[str, str], units: Mapping[str, str]) -> Result:
    item = result.case.item
    unit = item.unit and units[item.unit]
    id_ = items.get(item.id, f"{item.id} (unpaired)")
    if (id_, unit) == (item.id, item.unit):
        return result
    return replace(result, case=replace(result.case, item=replace(item, id=id_, unit=unit)))


def change(a: Run | None, b: Run | None) -> Change | None:
    found = Matched(a, b).difference() if a and b else None
    return _change(found) if found else None


def corrected(differences: Mapping[K, Difference]) -> dict[K, Corrected]:
    p_values = holm([found.p_worst for found in differences.values()])
    return {
        name: Corrected(**asdict(_change(found)), p_corrected=p_corrected, items=found.units)
        for (name, found), p_corrected in zip(differences.items(), p_values, strict=True)
    }


def _change(found: Difference) -> Change:
    return Change(
        difference=found.value,
        interval=(found.low, found.high),
        p_value=found.p_value,
        complete=found.extremes is None,
        p_worst=found.p_worst,
        lower_is_better=found.lower_is_better,
    )
