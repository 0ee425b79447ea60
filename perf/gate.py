"""How often `compare --fail-if-worse` stops a model: `python -m perf.gate`."""

import random

from snellen.stats.margin import p_worse, visible_drop
from tests.analysis.test_gate import simulated_gap

TRIALS = 1000
SIZES = (30, 50, 100, 200, 300)


def stopped(drops, margin):
    rng = random.Random(1)
    trials = (
        p_worse([simulated_gap(rng, *each) for each in zip(SIZES, drops, strict=True)], margin)
        for _ in range(TRIALS)
    )
    return f"{100 * sum(min(each) < 0.05 for each in trials) / TRIALS:.1f}%"


def main():
    print("| The new model | Margin | Stopped |\n|---|--:|--:|")
    print(f"| Equal to the old | 0 | {stopped([0] * 5, 0)} |", flush=True)
    print(f"| 5 points worse on all five | 5 | {stopped([5] * 5, 5)} |", flush=True)
    drop = visible_drop(simulated_gap(random.Random(0), SIZES[-1]), len(SIZES))
    caught = stopped([0, 0, 0, 0, drop], 0)
    print(f"| Worse on the largest by the stated drop, {drop:.1f} points | 0 | {caught} |")


if __name__ == "__main__":
    main()
