"""The groups in which one of two models is surely worse, over all of their benchmarks."""

from collections.abc import Sequence

from msgspec import Struct

from snellen.analysis.pairs import ALPHA, Pair
from snellen.stats.ranking import holm


class Regression(Struct, frozen=True, kw_only=True):
    """`model` minus `against`, in one group."""

    model: str
    against: str
    benchmark: str
    column: str
    group: str
    difference: float
    interval: tuple[float, float]
    p_corrected: float
    """Corrected for every group of every benchmark."""
    items: int
    digits: int
    complete: bool


def group_losses(pairs: Sequence[Pair]) -> list[Regression]:
    """Return the sure losses of both models. Empty unless the pairs are all of two models."""
    if len({model for pair in pairs for model in (pair.model_a, pair.model_b)}) != 2:
        return []
    tests = [
        (pair, column, group, change)
        for pair in pairs
        for column, groups in pair.groups.items()
        for group, change in groups.items()
    ]
    p_values = holm([change.p_worst for *_, change in tests])
    losses = []
    for (pair, column, group, change), p_corrected in zip(tests, p_values, strict=True):
        if p_corrected < ALPHA:
            first_lost, (low, high) = change.lead < 0, change.interval
            loss = Regression(
                model=pair.model_a if first_lost else pair.model_b,
                against=pair.model_b if first_lost else pair.model_a,
                benchmark=pair.benchmark,
                column=column,
                group=group,
                difference=change.difference if first_lost else -change.difference,
                interval=(low, high) if first_lost else (-high, -low),
                p_corrected=p_corrected,
                items=change.items,
                digits=pair.digits,
                complete=change.complete,
            )
            losses.append(loss)
    return losses
