"""Error rates of the cluster bootstrap: `python -m perf.bootstrap_coverage`."""

import numpy as np

from tests.stats.test_bootstrap import CER, MACRO_F1, classes, sample, transcripts

TRIALS = 500
DESIGNS = [(10, 4), (30, 1), (100, 1), (100, 3)]
METRICS = [
    ("CER of 10%", CER, transcripts, 0.1),
    ("CER of 2%", CER, transcripts, 0.02),
    ("Macro-F1, 30% random answers", MACRO_F1, classes, 0.3),
    ("Macro-F1, 5% random answers", MACRO_F1, classes, 0.05),
]


def main():
    print("| Metric |", " | ".join(f"{clusters} × {size}" for clusters, size in DESIGNS), "|")
    print("|---" * (len(DESIGNS) + 1) + "|")
    for name, aggregator, draw, rate in METRICS:
        dice = np.random.default_rng(1)
        truth = aggregator.value(sample(draw(dice, 100_000, 1, rate)))
        cells = []
        for clusters, size in DESIGNS:
            covered = told_apart = 0
            for _ in range(TRIALS):
                a, b = (sample(draw(dice, clusters, size, rate), size) for _ in range(2))
                found = aggregator.estimate(a)
                covered += found.low <= truth <= found.high
                told_apart += aggregator.difference(a, b).p_value < 0.05
            cells.append(f"{100 * covered / TRIALS:.1f} / {100 * told_apart / TRIALS:.1f}")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
