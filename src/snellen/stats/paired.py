"""The difference between two scores, with an interval and a p-value that agree."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from math import copysign, erfc, hypot, sqrt
from operator import attrgetter, mul, sub
from statistics import NormalDist, fmean

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.stats.bisection import edge
from snellen.stats.interval import Estimate
from snellen.stats.sample import Sample, Term
from snellen.stats.student import Z
from snellen.stats.variance import NEGLIGIBLE, Linearised, effective_size, linearise

Z_POWER = NormalDist().inv_cdf(0.8)
CONTINUITY = 0.1
"""In items. Without it McNemar's test has a false-positive rate of up to 5.4%."""


class Difference(Struct, frozen=True):
    value: float
    low: float
    high: float
    p_value: float
    units: int
    clusters: int
    detectable: float
    """The smallest true difference that this many items would show four times in five."""
    extremes: "tuple[Difference, Difference] | None" = None
    """If items are missing: the lowest and the highest difference that they could still make."""
    lower_is_better: bool = False

    @property
    def lead(self) -> float:
        """The difference with its sign set so that it is positive if a did better."""
        return -self.value if self.lower_is_better else self.value

    @property
    def p_worst(self) -> float:
        """The p-value if every missing item went against the leader. Verdicts use this one."""
        if self.extremes is None:
            return self.p_value
        worst = self.extremes[0 if self.value > 0 else 1]
        return max(self.p_value, worst.p_value) if worst.value * self.value > 0 else 1.0

    def __neg__(self) -> "Difference":
        extremes = self.extremes and (-self.extremes[1], -self.extremes[0])
        return replace(self, value=-self.value, low=-self.high, high=-self.low, extremes=extremes)


def shared(a: Sample, b: Sample) -> tuple[Sample, Sample]:
    """Return both samples with only their common terms, in a's order and a's clusters."""
    if (a.scale, a.bounds) != (b.scale, b.bounds):
        raise InputError("the two scores are on different scales. Compare runs of one metric.")
    if a.derived(_names) == b.derived(_names):
        return a, b
    waiting: dict[tuple[str, str], list[Term]] = defaultdict(list)
    for term in reversed(b.terms):
        waiting[term.unit, term.stratum].append(term)
    ours, theirs = [], []
    for term in a.terms:
        if partners := waiting.get((term.unit, term.stratum)):
            other = partners.pop()
            if other.cluster != term.cluster:
                other = replace(other, cluster=term.cluster)
            ours.append(term)
            theirs.append(other)
    return replace(a, terms=tuple(ours)), replace(b, terms=tuple(theirs))


def difference(a: Sample, b: Sample) -> Difference | None:
    """a − b over the units that both have, or None if those have no weight.

    Tango's score interval, and so McNemar's test, at the effective size of the paired sample.
    """
    a, b = shared(a, b)
    first, second = a.derived(linearise), b.derived(linearise)
    if first is None or second is None:
        return None
    weights = first.weights
    if weights != second.weights:
        weights = [(x + y) / 2 for x, y in zip(weights, second.weights, strict=True)]
    gap = Linearised(
        value=first.value - second.value,
        clusters=first.clusters,
        weights=weights,
        errors=list(map(sub, first.errors, second.errors)),
        corrected=list(map(sub, first.corrected, second.corrected)),
    )
    discordance = sum(map(mul, weights, map(abs, _leads(a, b))))
    discordance = min(1.0, max(discordance, abs(gap.value)))
    units, clusters = a.derived(_counts)
    size = effective_size(gap, discordance - gap.value**2, clustered=clusters < len(a.terms))

    def z(truth: float) -> float:
        excess = abs(gap.value - truth) - CONTINUITY / size
        if excess <= 0:
            return 0.0
        return excess * sqrt(size / _variance_if(truth, gap.value, discordance))

    return Difference(
        value=a.span * gap.value,
        low=a.span * edge(lambda truth: z(truth) <= Z, gap.value, -1.0),
        high=a.span * edge(lambda truth: z(truth) <= Z, gap.value, 1.0),
        p_value=_p_value(z(0.0)),
        units=units,
        clusters=clusters,
        detectable=a.span * _detectable(discordance, size),
    )


def unpaired(a: Estimate, b: Estimate) -> Difference:
    """a − b for scores on different items (Newcombe's interval)."""
    value = a.value - b.value
    below = hypot(a.value - a.low, b.high - b.value)
    above = hypot(a.high - a.value, b.value - b.low)
    # A continuity correction, on the side of zero.
    allowance = min(abs(value), (a.step + b.step) / 3)
    nearer = value - copysign(allowance, value)
    return Difference(
        value=value,
        low=min(value, nearer) - below,
        high=max(value, nearer) + above,
        p_value=p_from_margins(nearer, below, above),
        units=a.units + b.units,
        clusters=a.clusters + b.clusters,
        detectable=(below + above) / 2 * (Z + Z_POWER) / Z,
    )


def mean_difference(differences: Iterable[Difference]) -> Difference:
    """The plain mean of one or more independent differences, as of two models over a suite."""
    parts = list(differences)
    value = fmean(part.value for part in parts)
    below = hypot(*(part.value - part.low for part in parts)) / len(parts)
    above = hypot(*(part.high - part.value for part in parts)) / len(parts)
    extremes = None
    if any(part.extremes for part in parts):
        lowest, highest = zip(*(part.extremes or (part, part) for part in parts), strict=True)
        extremes = mean_difference(lowest), mean_difference(highest)
    return Difference(
        value=value,
        low=value - below,
        high=value + above,
        p_value=parts[0].p_value if len(parts) == 1 else p_from_margins(value, below, above),
        units=sum(part.units for part in parts),
        clusters=sum(part.clusters for part in parts),
        detectable=hypot(*(part.detectable for part in parts)) / len(parts),
        extremes=extremes,
    )


def _names(sample: Sample) -> list[list[str]]:
    return [list(map(attrgetter(part), sample.terms)) for part in ("unit", "stratum", "cluster")]


def _counts(sample: Sample) -> tuple[int, int]:
    units, _, clusters = sample.derived(_names)
    return len(set(units)), len(set(clusters))


def _weights(sample: Sample) -> list[float]:
    return [term.weight for term in sample.terms]


def _fractions(sample: Sample) -> list[float]:
    return [sample.fraction(term.score) if term.weight else 0.0 for term in sample.terms]


def _leads(a: Sample, b: Sample) -> Iterable[float]:
    """`_lead` for each pair of terms, with a shortcut for the usual case of equal weights."""
    if a.derived(_weights) == b.derived(_weights):
        return map(sub, a.derived(_fractions), b.derived(_fractions))
    return map(partial(_lead, a), a.terms, b.terms)


def _lead(sample: Sample, x: Term, y: Term) -> float:
    """How much better x did than y, from -1 to 1. A term of weight 0 counts as 0.5."""
    if x.weight == y.weight:
        return sample.fraction(x.score) - sample.fraction(y.score) if x.weight else 0.0
    ours, theirs = (term.weight * (sample.fraction(term.score) - 0.5) for term in (x, y))
    return (ours - theirs) / max(x.weight, y.weight)


def _variance_if(truth: float, gap: float, discordance: float) -> float:
    """One item's variance, at the likeliest rate of losses given the true difference."""
    lost = (discordance - gap) / 2
    linear = truth * (2 - gap) - discordance
    loss_rate = (sqrt(max(0.0, linear**2 + 8 * lost * truth * (1 - truth))) - linear) / 4
    return max(NEGLIGIBLE, 2 * loss_rate + truth * (1 - truth))


def _detectable(discordance: float, size: float) -> float:
    """Connor's sample-size formula, solved for the difference."""

    def missed(gap: float) -> bool:
        rate = max(discordance, gap)  # Models that far apart must disagree at least that often.
        return gap * sqrt(size) < Z * sqrt(rate) + Z_POWER * sqrt(rate - gap * gap)

    return edge(missed, 0.0, 1.0)


def p_from_margins(value: float, below: float, above: float) -> float:
    """Return the p-value, taking the interval's margin towards zero as 1.96 standard errors."""
    return _p_value(Z * abs(value) / (below if value > 0 else above)) if value else 1.0


def _p_value(z: float) -> float:
    return erfc(z / sqrt(2))
