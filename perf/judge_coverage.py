"""How often the intervals of `check-judge` hold the truth, in seeded simulations.

python perf/judge_coverage.py [TRIALS]
"""

import random
import sys
from dataclasses import dataclass
from statistics import fmean

from snellen.stats.agreement import RatingPair, kappa
from snellen.stats.corrected import corrected
from snellen.stats.interval import estimate
from snellen.stats.sample import Sample, Term


@dataclass(frozen=True)
class World:
    name: str
    labels: int
    right: float = 0.4
    lenient: float = 0.3
    """The share of wrong replies that the judge passes."""
    harsh: float = 0.05
    """The share of right replies that it fails."""
    cluster: int = 1
    items: int = 300

    @property
    def kappa(self) -> float:
        passed = self.right * (1 - self.harsh) + (1 - self.right) * self.lenient
        observed = self.right * self.harsh + (1 - self.right) * self.lenient
        return 1 - observed / (self.right * (1 - passed) + (1 - self.right) * passed)

    def draw(self, dice: random.Random) -> list[RatingPair]:
        """The judge's and the true score. Most items of a cluster share both."""

        def one() -> tuple[float, float]:
            true = dice.random() < self.right
            return float(dice.random() < (1 - self.harsh if true else self.lenient)), float(true)

        usual = [one() for _ in range(self.items // self.cluster)]
        return [
            RatingPair(str(at), *(shared if dice.random() < 0.8 else one()))
            for at, shared in enumerate(usual)
            for _ in range(self.cluster)
        ]


WORLDS = (
    World("A lenient judge", 20),
    World("A lenient judge", 60),
    World("A lenient judge", 250),
    World("A lenient judge, clusters of 5", 60, cluster=5),
    World("A lenient judge, clusters of 5", 250, cluster=5),
    World("A judge that is wrong on 3%", 60, lenient=0.05, harsh=0),
    World("A judge that tosses a coin", 60, lenient=0.5, harsh=0.5),
    World("A lenient judge, 10% right", 60, right=0.1),
)


def simulate(world: World, trials: int) -> dict[str, float]:
    """Coverage in percent, and mean widths in points."""
    dice, truth, rows = random.Random(0), 100 * world.right, []
    for _ in range(trials):
        pairs = world.draw(dice)
        chosen = dice.sample(range(len(pairs)), world.labels)
        judged = Sample(tuple(Term(str(n), p.cluster, float(p.a)) for n, p in enumerate(pairs)))
        labelled = tuple(Term(str(n), pairs[n].cluster, float(pairs[n].b)) for n in chosen)
        mended = corrected(
            judged, {term.unit for term in judged.terms}, {t.unit: t.score for t in labelled}
        )
        plain, alone = estimate(judged), estimate(Sample(labelled))
        agreement = kappa([pairs[n] for n in chosen], (0, 1))
        assert mended
        assert plain
        assert alone
        rows.append(
            {
                "uncorrected": 100 * (plain.low <= truth <= plain.high),
                "corrected": 100 * (mended.low <= truth <= mended.high),
                "width": mended.high - mended.low,
                "labels alone": alone.high - alone.low,
                "kappa": 100 * bool(agreement and agreement.low <= world.kappa <= agreement.high),
            }
        )
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


if __name__ == "__main__":
    for each in WORLDS:
        found = simulate(each, int(sys.argv[1]) if sys.argv[1:] else 2000)
        print(f"{each.name}, {each.labels} labels:", {k: round(v, 1) for k, v in found.items()})
