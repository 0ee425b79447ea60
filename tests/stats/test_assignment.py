import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from snellen.stats.assignment import best_pairs


def test_the_total_gain_equals_scipys():
    generator = np.random.default_rng(0)
    for _ in range(200):
        gains = generator.integers(0, 4, size=generator.integers(1, 9, size=2))
        rows, columns = zip(*best_pairs(gains.tolist()), strict=True)
        assert len(set(rows)) == len(set(columns)) == min(gains.shape)
        best = gains[linear_sum_assignment(gains, maximize=True)].sum()
        assert gains[rows, columns].sum() == pytest.approx(best)
