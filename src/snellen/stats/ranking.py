"""Rank intervals, and Holm's correction for multiple tests."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from snellen.stats.paired import Difference


class Rank(Struct, frozen=True):
    """The places that a model could hold, counted from 1."""

    best: int
    worst: int
    ties: tuple[str, ...]
    """The models that don't differ from it significantly."""


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values corrected for their number (Holm's method), in the order given."""
    corrected = [1.0] * len(p_values)
    highest = 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - place) * p_values[index])
        corrected[index] = min(1.0, highest)
    return corrected


def ranks(
    models: Sequence[str], differences: Mapping[tuple[str, str], Difference]
) -> dict[str, Rank]:
    """Rank intervals that hold together at 95%.

    `differences` has a − b under (a, b), each pair at most once. A pair that it lacks is a tie,
    and so is one whose missing items could overturn it.
    """
    corrected = holm([gap.p_worst for gap in differences.values()])
    wins = {
        (a, b) if gap.lead > 0 else (b, a)
        for ((a, b), gap), p_value in zip(differences.items(), corrected, strict=True)
        if p_value < 0.05
    }
    return {
        model: Rank(
            best=1 + sum((other, model) in wins for other in models),
            worst=len(models) - sum((model, other) in wins for other in models),
            ties=tuple(
                other
                for other in models
                if other != model and wins.isdisjoint([(model, other), (other, model)])
            ),
        )
        for model in models
    }
