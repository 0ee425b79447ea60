"""The effective size of a weighted, stratified, clustered sample."""

from collections import defaultdict
from math import exp, fsum, sqrt
from operator import mul

from msgspec import Struct

from snellen.stats.sample import Sample
from snellen.stats.student import Z, critical_t

NEGLIGIBLE = 1e-12
UNSEEN_DECAY = 8
"""Set by simulation, for 95% coverage with 10 clusters, whether weakly or strongly related."""


class Linearised(Struct, frozen=True):
    """A figure's error as a sum of one small error for each term. The lists are parallel."""

    value: float
    clusters: list[str]
    weights: list[float]
    """Each term's part in the figure; they sum to 1."""
    errors: list[float]
    corrected: list[float]
    """The errors, enlarged because each cluster pulls its stratum's mean towards itself (CR2)."""


def linearise(sample: Sample) -> Linearised | None:
    """The sample with its scores mapped to 0..1, or None if it has no weight."""
    totals: dict[str, float] = defaultdict(float)
    sums: dict[str, float] = defaultdict(float)
    cells: dict[tuple[str, str], float] = defaultdict(float)
    for term in sample.terms:
        totals[term.stratum] += term.weight
        sums[term.stratum] += term.weight * term.score
        cells[term.stratum, term.cluster] += term.weight
    shares = {h: sample.shares[h] for h, total in totals.items() if total and sample.shares[h]}
    if not shares:
        return None
    whole = fsum(shares.values())
    means = {h: sums[h] / totals[h] for h in shares}
    mean = fsum(shares[h] * means[h] for h in shares) / whole

    width = sample.bounds[1] - sample.bounds[0]
    weights, errors, corrected = [], [], []
    for term in sample.terms:
        h = term.stratum
        weight = error = enlarged = 0.0
        if h in shares:
            weight = shares[h] / whole * term.weight / totals[h]
            error = weight * (term.score - means[h]) / width
            leverage = cells[h, term.cluster] / totals[h]
            # A stratum of few clusters may show no spread by chance, and one of a single cluster
            # never shows any. Its distance from the other strata stands in for what is unseen.
            enlarged = weight * sqrt(leverage) * (means[h] - mean) / width
            if leverage < 1 - NEGLIGIBLE:
                enlarged += error / sqrt(1 - leverage)
        weights.append(weight)
        errors.append(error)
        corrected.append(enlarged)
    value = min(1.0, max(0.0, sample.fraction(mean)))
    return Linearised(value, [term.cluster for term in sample.terms], weights, errors, corrected)


def effective_size(figure: Linearised, item_variance: float, *, clustered: bool = True) -> float:
    """The number of independent items, each of `item_variance`, that would be as precise.

    `clustered=False` saves time where each term is known to be a cluster of its own.
    """
    terms, unclustered = 1 / _squares(figure.weights), _squares(figure.errors)
    kish_count, observed, corrected = terms, unclustered, figure.corrected
    if clustered:
        kish_count = 1 / _squares(by_cluster(figure.clusters, figure.weights))
        observed = _squares(by_cluster(figure.clusters, figure.errors))
        corrected = by_cluster(figure.clusters, corrected)
    if item_variance < NEGLIGIBLE or kish_count < 1 + NEGLIGIBLE:
        # The correlation within clusters can't be estimated, so assume that it is 1.
        return kish_count
    fully_correlated = item_variance / kish_count
    unseen = unseen_variance(item_variance, kish_count)
    cautious = _studentised(corrected) + unseen
    variance = max(
        min(cautious, fully_correlated),
        observed,
        unclustered,
        # Fractional scores that never vary still leave room for a rare one that would.
        item_variance / max(terms, terms * terms / 2),
    )
    return item_variance / variance


def unseen_variance(item_variance: float, clusters: float) -> float:
    """Return extra variance for a sample that may lack a cluster with the rarer outcome."""
    return item_variance / clusters * exp(-UNSEEN_DECAY * clusters * item_variance)


def by_cluster(clusters: list[str], values: list[float]) -> list[float]:
    sums = dict.fromkeys(clusters, 0.0)
    for cluster, value in zip(clusters, values, strict=True):
        sums[cluster] += value
    return list(sums.values())


def _studentised(errors: list[float]) -> float:
    """The variance, widened by Student's t for the few clusters that may make up most of it."""
    squares = list(map(mul, errors, errors))
    variance, fourths = sum(squares), _squares(squares)
    if not fourths:
        return variance
    # Satterthwaite's degrees of freedom, from the errors themselves.
    df = min(3 * variance**2 / fourths - 2, len(errors) - 1)
    return variance * (critical_t(max(1.0, df)) / Z) ** 2


def _squares(values: list[float]) -> float:
    total: float = sum(map(mul, values, values))
    return total
