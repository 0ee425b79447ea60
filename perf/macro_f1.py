"""How often macro-F1's 95% interval holds the true value, in seeded simulations."""

import numpy as np

from snellen.answers.classes.macro_f1 import MACRO_F1
from snellen.stats.sample import Sample, Term

RUNS = 400
SETTINGS = [
    # Classes, items, accuracy beyond chance, and the exponent of the classes' sizes.
    (2, 100, 0.6, 0),
    (5, 100, 0.9, 1),
    (10, 100, 0.7, 0),
    (10, 300, 0.7, 1),
    (30, 150, 0.7, 0),
    (30, 300, 0.7, 1),
    (100, 300, 0.7, 0),
]


def coverage(classes: int, items: int, skill: float, skew: int) -> float:
    generator = np.random.default_rng(0)
    sizes = 1 / np.arange(1, classes + 1) ** skew
    joint = (sizes / sizes.sum())[:, None] * (skill * np.eye(classes) + (1 - skill) / classes)
    true = 100 * np.mean(2 * joint.diagonal() / (joint.sum(axis=0) + joint.sum(axis=1)))
    covered = 0
    for _ in range(RUNS):
        cells = generator.choice(joint.size, items, p=joint.ravel()).tolist()
        pairs = (tuple(map(str, divmod(cell, classes))) for cell in cells)
        terms = (Term(str(n), str(n), 0.0, statistics=(pair,)) for n, pair in enumerate(pairs))
        found = MACRO_F1.estimate(Sample(tuple(terms)))
        covered += found.low <= true <= found.high
    return 100 * covered / RUNS


if __name__ == "__main__":
    for setting in SETTINGS:
        print("{} classes, {} items: {:.1f}%".format(*setting[:2], coverage(*setting)))
