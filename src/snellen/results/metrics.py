"""Results and a metric become a sample: the terms from which every figure and test is made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from snellen.core.box import ABSENT
from snellen.core.item import Case
from snellen.core.protocol import Metric
from snellen.core.result import MISSING, Result
from snellen.scoring.clusters import clusters_in, unit_of
from snellen.stats.sample import Sample, Term

_Scored = tuple[Result, float]
_Path = tuple[str, ...]


def to_sample(results: Sequence[Result], metric: Metric, missing: float | None = None) -> Sample:
    """`missing`, from 0 for the worst score to 1 for the best, stands in for the score of failed
    and pending items, to bound the figure.
    """
    low, high = metric.bounds
    missing = None if missing is None else low + missing * (high - low)
    terms: list[Term] = []
    paths: dict[str, _Path] = {}
    clusters = clusters_in(results)
    for unit in _whole_units(results, metric, missing):
        first = unit[0][0].case.item
        cluster = clusters[unit_of(first)]
        for path in product(*(first.groups.get(column, ("",)) for column in metric.macro)):
            stratum = "/".join(path)
            paths[stratum] = path
            terms += [
                Term(unit=name, cluster=cluster, score=score, weight=weight, stratum=stratum)
                for name, score, weight in _combine(unit, metric)
            ]
    scale = metric.scale * (len(paths) if metric.summed else 1)
    return Sample(tuple(terms), _shares(paths) or {"": 1.0}, scale, metric.bounds)


def concerns(metric: Metric, case: Case) -> bool:
    sort = "questions" if case.kind != "box" else "absent" if ABSENT in case.gold else "present"
    return metric.over in ("all", sort) and all(
        set(case.item.groups.get(column, ())) & set(values)
        for column, values in metric.where.items()
    )


def attempt_scores(result: Result, metric: Metric) -> list[float]:
    """Of the attempts that count."""
    scores = [
        attempt.scores.get(metric.score, 0.0)
        for attempt in result.attempts
        if metric.lacking == "zero"
        or metric.score in attempt.scores
        or (metric.lacking == "zero-if-unanswered" and not attempt.scores)
    ]
    if metric.between:
        return [float(metric.between[0] <= score < metric.between[1]) for score in scores]
    return scores


def score_of(result: Result, metric: Metric) -> float | None:
    """What the item brings to the metric, or None if it is left out."""
    if not concerns(metric, result.case) or result.score(metric.score) is None:
        return None
    scores = attempt_scores(result, metric)
    return sum(scores) / len(scores) if scores else None


def _whole_units(
    results: Sequence[Result], metric: Metric, missing: float | None
) -> Iterator[list[_Scored]]:
    units: dict[str, list[_Scored]] = defaultdict(list)
    left_out = set()
    for result in results:
        item = result.case.item
        if not concerns(metric, result.case):
            continue
        score = score_of(result, metric)
        if score is None and result.status in MISSING and result.case.gold:
            score = missing
        if score is None:
            left_out.add(unit_of(item))
        else:
            units[unit_of(item)].append((result, score))
    return (unit for name, unit in units.items() if name not in left_out)


def _combine(unit: list[_Scored], metric: Metric) -> list[tuple[str, float, float]]:
    """The unit's terms, as name, score and weight."""
    if metric.units == "each":
        return [(result.case.item.id, score, _weight(result, metric)) for result, score in unit]
    if metric.units in ("all", "mean-and-all"):
        item = unit[0][0].case.item
        score = _all_right(unit, metric)
        if metric.units == "mean-and-all":
            score = (score + sum(each for _, each in unit) / len(unit)) / 2
        return [(item.unit or item.id, score, 1.0)]
    return [(result.case.item.id, *_detection(result, score, metric)) for result, score in unit]


def _weight(result: Result, metric: Metric) -> float:
    """The share of the item's repeats that count."""
    if metric.lacking == "zero" or result.status in MISSING:
        return 1.0
    return len(attempt_scores(result, metric)) / len(result.attempts)


def _all_right(unit: list[_Scored], metric: Metric) -> float:
    """With repeats, each pass over the unit is judged on its own."""
    passes = zip(
        *(
            [score if r.status in MISSING else a.scores.get(metric.score, 0.0) for a in r.attempts]
            for r, score in unit
        ),
        strict=True,
    )
    worst = [min(scores) for scores in passes]
    return sum(worst) / len(worst)


def _detection(result: Result, right: float, metric: Metric) -> tuple[float, float]:
    """Score and weight such that the weighted mean is the F1, precision or recall of "yes"."""
    if result.case.gold == ("yes",):
        hit, miss, false_alarm = right, 1 - right, 0.0
    elif result.status in MISSING:
        hit, miss, false_alarm = 0.0, 0.0, 1 - right
    else:
        said_yes = [a.reading is not None and a.reading.answer == "yes" for a in result.attempts]
        hit, miss, false_alarm = 0.0, 0.0, sum(said_yes) / len(said_yes)
    earned, lost = {
        "f1": (2 * hit, miss + false_alarm),
        "precision": (hit, false_alarm),
        "recall": (hit, miss),
    }[metric.units]
    weight = earned + lost
    return (earned / weight if weight else 0.0), weight


def _shares(paths: dict[str, _Path]) -> dict[str, float]:
    """Each level of a nested mean splits its share evenly among its values."""
    children: dict[_Path, set[str]] = defaultdict(set)
    for path in paths.values():
        for depth, value in enumerate(path):
            children[path[:depth]].add(value)
    shares = dict.fromkeys(paths, 1.0)
    for stratum, path in paths.items():
        for depth in range(len(path)):
            shares[stratum] /= len(children[path[:depth]])
    return shares
