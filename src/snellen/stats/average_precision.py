"""COCO's mean average precision, for many weightings of the same pictures at once.

Boxes are matched and sorted once. A resample then only changes how often each picture counts.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Picture = tuple[Any, Sequence[tuple[str, int]], Sequence[tuple[str, float, int, int]]]
"""A key that orders pictures; each label's number of true boxes; and each detection's label,
confidence, and bits for the thresholds at which it is matched, and ignored.
"""

_RECALLS = np.linspace(0, 1, 101)
_MAX_CELLS = 100_000
"""The size of a working matrix, which then stays in the processor's cache."""


def mean_average_precision(pictures: Sequence[Picture], weights: Floats, thresholds: int) -> Floats:
    """Return a figure for each row of weights: the mean over labels and the first thresholds.

    A label without a true box is left out. Equal confidences go in the order of the pictures.
    """
    truths: dict[str, list[tuple[int, int]]] = defaultdict(list)
    detections: dict[str, list[tuple[int, float, int, int]]] = defaultdict(list)
    for index in sorted(range(len(pictures)), key=lambda n: pictures[n][0]):
        _, counts, found = pictures[index]
        for label, number in counts:
            truths[label].append((index, number))
        for label, confidence, matched, ignored in found:
            detections[label].append((index, confidence, matched, ignored))
    total, labels = np.zeros(len(weights)), np.zeros(len(weights))
    for label, pairs in truths.items():
        indices, numbers = np.array(pairs).T
        positives = weights[:, indices] @ numbers
        labels += positives > 0
        if ranked := sorted(detections[label], key=lambda each: -each[1]):
            indices, matches, ignores = np.array([(n, a, b) for n, _, a, b in ranked]).T
            step = max(1, _MAX_CELLS // len(ranked))
            for rows in (slice(n, n + step) for n in range(0, len(weights), step)):
                counted = weights[rows][:, indices]
                total[rows] += _summed(counted, positives[rows], matches, ignores, thresholds)
    return total / labels / thresholds


def _summed(counted: Floats, positives: Floats, matches: Any, ignores: Any, bits: int) -> Floats:
    """Add up one label's average precision over the thresholds."""
    total, so_far = np.zeros(len(counted)), counted.cumsum(axis=1)
    for bit in range(bits):
        hits, ignored = np.flatnonzero(matches >> bit & 1), np.flatnonzero(ignores >> bit & 1)
        if not len(hits):
            continue
        seen = so_far[:, hits]
        if len(ignored):
            skipped = np.pad(counted[:, ignored].cumsum(axis=1), ((0, 0), (1, 0)))
            seen -= skipped[:, np.searchsorted(ignored, hits)]
        right = counted[:, hits].cumsum(axis=1)
        precision = right / np.maximum(seen, 1e-12)
        best_from_here = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        recall = right / np.maximum(positives, 1e-12)[:, None]
        # How many of the 101 recall levels each hit reaches. Quicker than a search, and as exact.
        nearest = (recall * 100 + 0.5).astype(np.intp)
        levels = nearest + (recall >= _RECALLS.take(nearest))
        total += np.einsum("ij,ij->i", best_from_here, np.diff(levels, axis=1, prepend=0))
    return total / len(_RECALLS)
