"""Tests and intervals that stay valid however often they are looked at, and whenever a run stops.

The samples must hold whole clusters: the first so many of a random order. `heaviest` is the weight
of the benchmark's heaviest cluster (for accuracy, its number of items). Without it, no cluster yet
to be asked is taken to outweigh those seen. With one stratum and weights that don't depend on the
replies the guarantee is exact; a macro mean or a difference in F1 uses the weights seen so far.
"""

from math import exp

from msgspec.structs import replace

from snellen.stats.betting import Bets
from snellen.stats.interval import Estimate, estimate
from snellen.stats.paired import Difference, difference, shared
from snellen.stats.sample import Sample
from snellen.stats.variance import Linearised, by_cluster, linearise


def next_look(clusters: int) -> int:
    """Return the cluster count of the next look. Steps grow, so the total cost is linear."""
    return clusters + max(8, clusters // 32)


def anytime_p_value(a: Sample, b: Sample, *, heaviest: float = 0.0) -> float:
    """Return the p-value of `anytime_difference`, without the cost of its interval."""
    bets = _bets_on_gap(a, b, heaviest)
    return 1.0 if bets is None else _p_value(bets)


def anytime_difference(
    a: Sample, b: Sample, alpha: float = 0.05, *, heaviest: float = 0.0
) -> Difference | None:
    """`difference`, with an interval and a p-value that hold at every look at once."""
    fixed, bets = difference(a, b), _bets_on_gap(a, b, heaviest)
    if fixed is None or bets is None:
        return None
    low, high = bets.interval((1 + fixed.value / a.span) / 2, alpha)
    return replace(
        fixed,
        low=min(fixed.value, a.span * (2 * low - 1)),
        high=max(fixed.value, a.span * (2 * high - 1)),
        p_value=_p_value(bets),
    )


def anytime_estimate(sample: Sample, *, heaviest: float = 0.0) -> Estimate | None:
    """`estimate`, with a 95% interval that holds at every look at once."""
    fixed, figure = estimate(sample), linearise(sample)
    if fixed is None or figure is None:
        return None
    totals = [
        weight * sample.fraction(term.score)
        for weight, term in zip(figure.weights, sample.terms, strict=True)
    ]
    bets = _bets(figure.clusters, totals, figure.weights, _limit(sample, figure, heaviest))
    low, high = bets.interval(figure.value, 0.05)
    return replace(fixed, low=sample.scaled(low), high=sample.scaled(high))


def _bets_on_gap(a: Sample, b: Sample, heaviest: float) -> Bets | None:
    """Bets on the difference, mapped from -1..1 to 0..1."""
    a, b = shared(a, b)
    first, second = linearise(a), linearise(b)
    if first is None or second is None:
        return None
    middle = (first.value + second.value) / 2
    totals, weights = [], []
    for x, y, u, v in zip(a.terms, b.terms, first.weights, second.weights, strict=True):
        # Where the weights u and v are equal, this is u × (x's score − y's).
        lead = u * (a.fraction(x.score) - middle) - v * (b.fraction(y.score) - middle)
        weights.append((u + v) / 2)
        totals.append((weights[-1] + lead) / 2)
    limit = max(_limit(a, first, heaviest), _limit(b, second, heaviest))
    return _bets(first.clusters, totals, weights, limit)


def _limit(sample: Sample, figure: Linearised, heaviest: float) -> float:
    """The largest part that one cluster, seen or not, could have in the figure."""
    seen = max(by_cluster(figure.clusters, figure.weights))
    return max(seen, heaviest / sum(term.weight for term in sample.terms))


def _bets(clusters: list[str], totals: list[float], weights: list[float], limit: float) -> Bets:
    rounds = zip(by_cluster(clusters, totals), by_cluster(clusters, weights), strict=True)
    return Bets(rounds, limit)


def _p_value(bets: Bets) -> float:
    return exp(-max(0.0, bets.log_wealth(0.5)))
