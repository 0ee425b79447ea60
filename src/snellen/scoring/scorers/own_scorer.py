"""A user's function as the scorer."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.protocol import Metric
from snellen.scoring.scorers.behaviour import behaviour_of, innermost
from snellen.scoring.scorers.registry import Score


def own_scorer(
    function: Callable[[str, str], Any], metrics: Sequence[Metric] = ()
) -> tuple[str, Score]:
    """Return a name that includes a hash of the function, and a scorer that checks its results.

    `function(answer, gold)` is called for each accepted answer, and the best counts. A key that
    would replace one of `metrics` is renamed to `scorer.KEY`.
    """
    named = innermost(function)
    name = getattr(named, "__name__", type(named).__name__)
    taken = {m.name for m in metrics if m.score != m.name or m.over in ("present", "absent")}
    headline: str | None = None

    def checked(returned: Any) -> dict[str, float]:
        nonlocal headline
        scores = _as_scores(returned)
        key = "score" if "score" in scores else next(iter(scores))
        headline = headline or key
        if key != headline:
            raise ValueError(
                f'its headline was "{headline}" for one item and "{key}" for another. '
                'Return a "score" for every item'
            )
        return {"score": scores[key], **_renamed(scores, taken - {"score"})}

    def score(answer: str, case: Case) -> dict[str, float]:
        try:
            each = [checked(function(answer, gold)) for gold in case.gold]
        except Exception as error:
            raise InputError(
                f"the scorer {name} failed on item {case.item.id}: "
                f"{type(error).__name__}: {error}. The replies so far are kept."
            ) from error
        return max(each, key=lambda scores: scores["score"])

    return f"py:{name}@{behaviour_of(function)[:8]}", score


def _as_scores(returned: Any) -> dict[str, float]:
    given = returned if isinstance(returned, Mapping) else {"score": returned}
    scores = {str(name): float(value) for name, value in given.items()}
    if not scores or not all(0 <= value <= 1 for value in scores.values()):
        raise ValueError(f"a score must be from 0 to 1, and it returned {returned!r}")
    return scores


def _renamed(scores: dict[str, float], taken: Collection[str]) -> dict[str, float]:
    return {f"scorer.{name}" if name in taken else name: value for name, value in scores.items()}
