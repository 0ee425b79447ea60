"""Macro-F1: the mean F1 of the classes that are among the gold answers or the predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

from snellen.core.item import Case
from snellen.stats.aggregators import Aggregator


def _statistics(case: Case, answer: str | None, scores: Mapping[str, float]) -> tuple[str, str]:
    """Return the gold label and the predicted one, which is empty if the reply names none."""
    return case.gold[0], answer or ""


def _combine(pairs: Sequence[tuple[str, str]], weights: Any) -> Any:
    import numpy as np

    names = dict.fromkeys(["", *(label for pair in pairs for label in pair)])
    index = {label: position for position, label in enumerate(names)}
    gold, predicted = np.array([(index[a], index[b]) for a, b in pairs]).T
    offsets = len(index) * np.arange(len(weights))[:, None]

    def totals(labels: Any) -> Any:
        """Return each class's weight in each row, without the column of the empty label."""
        flat = np.bincount((offsets + labels).ravel(), weights.ravel(), len(weights) * len(index))
        return flat.reshape(len(weights), -1)[:, 1:]

    hits, sizes = totals(np.where(gold == predicted, gold, 0)), totals(gold) + totals(predicted)
    present = sizes > 0
    return (2 * hits / np.where(present, sizes, 1)).sum(axis=1) / present.sum(axis=1)


MACRO_F1 = Aggregator(combine=_combine, statistics=_statistics, biased=True)
