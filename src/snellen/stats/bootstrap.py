"""Intervals and paired tests for figures that have no formula, by resampling whole clusters.

Resampling only shows the variation that the sample holds. With few clusters, or with every item
right, that is too little, so each interval also allows for clusters unlike those seen.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import exp, isfinite, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snellen.stats.interval import Estimate, wilson
from snellen.stats.paired import CONTINUITY, Z_POWER, Difference, p_from_margins, shared
from snellen.stats.sample import Sample
from snellen.stats.student import Z, critical_t
from snellen.stats.variance import NEGLIGIBLE, unseen_variance

Floats = NDArray[np.float64]
Combine = Callable[[Sequence[Any], Floats], Floats]

_RESAMPLES = 1000
_UNSEEN_BIAS = 3
"""In simulations of mAP, resamples showed about a third of its bias."""
_MAX_WEIGHTS = 2_000_000
"""The size of one call's matrix, which bounds the memory."""


def value(sample: Sample, combine: Combine) -> float | None:
    """Return the scaled figure of the sample itself, or None if it is undefined."""
    if not sample.terms:
        return None
    statistics, _, weights = _flattened(sample)
    with np.errstate(all="ignore"):
        found = sample.scale * float(combine(statistics, weights[None, :])[0])
    return found if isfinite(found) else None


def estimate(
    sample: Sample,
    combine: Combine,
    *,
    biased: bool = False,
    long_tail: bool = False,
    optimistic: bool = False,
) -> Estimate | None:
    """Return the figure with Wilson's interval at the resampled variance, which suits a figure
    near an end of its range. A figure that can pass an end, as CER can, gets a symmetric one.
    """
    found = value(sample, combine)
    if found is None:
        return None
    resampled = _finite(_resampled(sample, combine), found)
    clusters = _effective_clusters(sample)
    margin = _margin(resampled, clusters)
    rate = min(1.0, max(0.0, sample.fraction(found / sample.scale)))
    item_variance = rate * (1 - rate)
    size = clusters
    if item_variance > NEGLIGIBLE and clusters > 1:
        variance = (margin / Z / sample.span) ** 2 + unseen_variance(item_variance, clusters)
        size = min(item_variance / max(variance, NEGLIGIBLE), max(clusters, clusters**2 / 2))
    low, high = map(sample.scaled, wilson(rate, size))
    bottom, top = sample.scaled(0.0), sample.scaled(1.0)
    if resampled.min() < bottom - 1e-9 or resampled.max() > top + 1e-9:
        margin = max(margin, abs(found) / clusters)
        low = found - margin if resampled.min() < bottom else max(bottom, found - margin)
        high = found + margin if resampled.max() > top else min(top, found + margin)
    if long_tail:
        high = max(high, min(top, found + margin * _stretch(resampled)))
    if optimistic:
        low = max(bottom, low - _UNSEEN_BIAS * max(0.0, float(resampled.mean()) - found))
    if biased:
        # Resamples miss the sample's figure about as far as that misses the true one.
        shift = found - float(resampled.mean())
        low, high = max(bottom, low + shift), min(top, high + shift)
    return Estimate(
        value=found,
        low=min(low, found),
        high=max(high, found),
        units=len({term.unit for term in sample.terms}),
        clusters=len({term.cluster for term in sample.terms}),
        step=sample.span / size,
    )


def difference(a: Sample, b: Sample, combine: Combine) -> Difference | None:
    """Return a − b over the units that both have, with the same resamples for both."""
    a, b = shared(a, b)
    first, second = value(a, combine), value(b, combine)
    if first is None or second is None:
        return None
    gap = first - second
    resampled = _finite(_resampled(a, combine) - _resampled(b, combine), gap)
    clusters = _effective_clusters(a)
    pairs = zip(a.terms, b.terms, strict=True)
    differing = len({x.cluster for x, y in pairs if x.values != y.values})
    margin = max(
        _margin(resampled, min(clusters, max(differing, 8))),
        # No test can be surer than if every cluster that differs favoured the same run.
        abs(gap) * Z * sqrt(differing) / (differing - CONTINUITY),
        # Runs that agree so far may differ on the next cluster.
        a.span * max(exp(-differing / 4) * Z * Z / (clusters + Z * Z), 1 / clusters**2),
    )
    widest = max(a.span, float(np.abs(resampled).max()))
    return Difference(
        value=gap,
        low=max(-widest, gap - margin),
        high=min(widest, gap + margin),
        p_value=p_from_margins(gap, margin, margin),
        units=len({term.unit for term in a.terms}),
        clusters=len({term.cluster for term in a.terms}),
        detectable=min(widest, margin * (Z + Z_POWER) / Z),
    )


def _flattened(sample: Sample) -> tuple[list[Any], list[str], Floats]:
    """Return the statistics, cluster and weight of each attempt. An item's repeats weigh 1."""
    rows = [(each, t.cluster, 1 / len(t.values)) for t in sample.terms for each in t.values]
    statistics, clusters, weights = zip(*rows, strict=True)
    return list(statistics), list(clusters), np.array(weights)


def _resampled(sample: Sample, combine: Combine) -> Floats:
    """Return each resample's figure. The draws depend only on the clusters' names."""
    statistics, clusters, weights = _flattened(sample)
    names, cluster_index = np.unique(clusters, return_inverse=True)
    count = len(names)
    generator = np.random.RandomState(0)  # Unlike Generator, it is the same in every NumPy.
    rows = max(1, _MAX_WEIGHTS // len(statistics))
    figures = []
    for done in range(0, _RESAMPLES, rows):
        drawn = generator.randint(count, size=(min(rows, _RESAMPLES - done), count))
        cells = drawn + count * np.arange(len(drawn))[:, None]
        times = np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape)
        with np.errstate(all="ignore"):
            figures.append(combine(statistics, times[:, cluster_index] * weights))
    return sample.scale * np.concatenate(figures)


def _stretch(resampled: Floats) -> float:
    """Return the factor that widens a margin for skew: a sample with too few of the rare large
    errors has too small a variance as well. The exponent is about Johnson's first-order term.
    """
    spread = float(resampled.std())
    skew = float(((resampled - resampled.mean()) ** 3).mean()) / spread**3 if spread > 1e-9 else 0
    return exp(2 * Z * min(1.0, skew) / 3)


def _finite(resampled: Floats, observed: float) -> Floats:
    return np.append(resampled[np.isfinite(resampled)], observed)


def _effective_clusters(sample: Sample) -> float:
    """Return Kish's count: how many clusters of equal size would be as precise."""
    sizes = Counter(term.cluster for term in sample.terms).values()
    return sum(sizes) ** 2 / sum(size * size for size in sizes)


def _margin(resampled: Floats, clusters: float) -> float:
    """Return half the width of a 95% interval, widened for few clusters, as a jackknife is."""
    df = max(1.0, clusters - 1)
    return critical_t(df) * float(resampled.std()) * (df + 1) / df
