"""Confidence sequences for a bounded mean, from a mixture of betting martingales.

If the tested mean is true, the mixture's value (its wealth) ever reaches 1/α with a chance of at
most α (Ville's inequality), however often it is checked.
"""

from collections import Counter
from collections.abc import Iterable
from math import log

from snellen.stats.bisection import edge

STAKES = tuple(0.9 * 0.5 ** (step / 2) for step in range(16))
"""The fraction of its wealth that each martingale bets on every cluster."""
PRIOR = tuple(stake * (1 - stake) for stake in STAKES)
"""The mixture's weights. On this geometric grid it is a triangular prior, of mean one third."""


class Bets:
    """One round for each cluster: its sum of weight × score (0 to 1), and its sum of weights."""

    def __init__(self, rounds: Iterable[tuple[float, float]], heaviest: float) -> None:
        import numpy as np

        # Stakes are constant, so order doesn't matter and equal rounds are computed once.
        counts = Counter(rounds)
        self._counts = np.array(list(counts.values()), dtype=float)
        self._totals, self._weights = np.array(list(counts)).T / heaviest

    def log_wealth(self, mean: float) -> float:
        """Return the log of the evidence against `mean`, in both directions."""
        import numpy as np

        # Odds are set so that the heaviest cluster at its worst loses just the stake.
        stakes = np.array(STAKES)
        bets = np.concatenate([stakes / max(mean, 1e-15), -stakes / max(1 - mean, 1e-15)])
        factors = 1 + np.outer(bets, self._totals - mean * self._weights)
        logs = np.log(np.maximum(factors, 1e-15)) @ self._counts + np.log(PRIOR * 2)
        return float(np.logaddexp.reduce(logs)) - log(2 * sum(PRIOR))

    def interval(self, value: float, alpha: float) -> tuple[float, float]:
        """Return the range of means around the observed `value` that aren't rejected at α."""

        def not_rejected(mean: float) -> bool:
            return self.log_wealth(mean) < -log(alpha)

        return edge(not_rejected, value, 0.0), edge(not_rejected, value, 1.0)
