"""How often luck alone would spread several scores of the same items as far as they lie."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from snellen.stats.sample import Sample
from snellen.stats.variance import linearise

Floats = NDArray[np.float64]

_DRAWS = 1999
_MAX_CELLS = 2_000_000
"""The size of one batch of draws, which bounds the memory."""
_TIE = 1e-9


def range_p_value(table: Sequence[Sequence[float]] | Floats) -> float:
    """Test the range of the columns' sums, in a table whose rows are independent clusters.

    Returns the larger p-value of two randomisation tests. Shuffling each row is exact if the
    columns are interchangeable. Flipping each row about its mean stays valid where some columns
    are near-copies and others are noisier.
    """
    rows = np.asarray(table, dtype=float)
    rows = rows[np.ptp(rows, axis=1) > _TIE]
    if not len(rows):
        return 1.0
    rows = rows - rows.mean(axis=1, keepdims=True)
    observed = np.ptp(rows.sum(axis=0)) - _TIE
    generator = np.random.RandomState(0)  # Unlike Generator, it is the same in every NumPy.
    shuffled = flipped = 0
    batch = max(1, _MAX_CELLS // rows.size)
    for done in range(0, _DRAWS, batch):
        draws = min(batch, _DRAWS - done)
        orders = generator.random_sample((draws, *rows.shape)).argsort(axis=2)
        sums = np.take_along_axis(rows[None], orders, axis=2).sum(axis=1)
        shuffled += int((np.ptp(sums, axis=1) >= observed).sum())
        signs = generator.choice((-1.0, 1.0), (draws, len(rows)))
        flipped += int((np.ptp(signs @ rows, axis=1) >= observed).sum())
    return (1 + max(shuffled, flipped)) / (1 + _DRAWS)


def cluster_table(samples: Sequence[Sample]) -> Floats:
    """Return each cluster's part in each sample's mean, so that a column sums to that mean."""
    cluster_of = {term.unit: term.cluster for sample in samples for term in sample.terms}
    row_of = {name: row for row, name in enumerate(sorted(set(cluster_of.values())))}
    weights, parts = np.zeros((2, len(row_of), len(samples)))
    for column, sample in enumerate(samples):
        if figure := linearise(sample):
            for term, weight in zip(sample.terms, figure.weights, strict=True):
                row = row_of[cluster_of[term.unit]]
                weights[row, column] += weight
                parts[row, column] += weight * sample.fraction(term.score)
    # Where the weights depend on the answers, as F1's do, this linearises the ratio.
    table: Floats = parts + (weights.mean(axis=1, keepdims=True) - weights) * parts.sum(axis=0)
    return table
