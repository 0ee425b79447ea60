"""A run's figures: each metric with its interval, overall and by group."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from snellen.core.protocol import Metric, Protocol
from snellen.core.result import LEFT_OUT, MISSING, Result
from snellen.results.metrics import attempt_scores, concerns, score_of, to_sample, value_of
from snellen.scoring.clusters import unit_of
from snellen.scoring.groups import has_breakdown
from snellen.scoring.headline import ScoreNames, available_metrics
from snellen.stats.aggregators import aggregator_of, is_installed
from snellen.stats.interval import Estimate
from snellen.stats.repeats import Noise, split_noise
from snellen.stats.sequential import anytime_estimate


class GroupFigure(Struct, frozen=True):
    value: float | None
    interval: tuple[float, float] | None
    items: int
    scored: int
    units: int
    """How many items, or pairs or questions, the value is computed from."""
    complete: bool
    answered: int
    few_answered: bool
    """The model answered half the items or fewer, so the figure says little about its vision."""
    refused: bool
    """It declined over half of them."""


def figure(results: Sequence[Result], metric: Metric, protocol: Protocol) -> Estimate | None:
    if _awaits_a_judge(results, metric) or not is_installed(metric):
        return None
    sample = to_sample(results, metric)
    if protocol.until_decided and metric.is_mean:
        return anytime_estimate(sample, heaviest=protocol.largest_cluster)
    return aggregator_of(metric).estimate(sample)


def noise(results: Sequence[Result], protocol: Protocol) -> Noise | None:
    """Split the standard error of a run with repeats into sampling noise and item noise."""
    headline = protocol.metrics[0]
    if headline.pass_at or headline.majority:
        return None
    if not headline.is_mean or all(len(result.attempts) < 2 for result in results):
        return None
    scored = (r for r in results if r.status not in LEFT_OUT and score_of(r, headline) is not None)
    repeats = (attempt_scores(result, headline) for result in scored)
    return split_noise(repeats, 100.0 if headline.digits == 1 else headline.scale)


def all_metrics(results: Sequence[Result], protocol: Protocol) -> list[Metric]:
    return available_metrics(protocol, score_names(results))


def score_names(results: Sequence[Result]) -> ScoreNames:
    return [(r.case, dict.fromkeys(n for a in r.attempts for n in a.scores)) for r in results]


def count_scored(results: Sequence[Result]) -> int:
    """Count the items that enter the figures. Leaving one out leaves out its whole unit."""
    left_out = {unit_of(result.case.item) for result in results if result.status in LEFT_OUT}
    if not left_out:
        return len(results)
    return sum(unit_of(result.case.item) not in left_out for result in results)


def bounds(results: Sequence[Result], metric: Metric) -> tuple[float, float] | None:
    """Return the lowest and the highest figure that the missing items could make."""
    if _awaits_a_judge(results, metric) or not any(r.status in MISSING for r in results):
        return None
    if not is_installed(metric):
        return None
    low, high = value_of(results, metric, 0), value_of(results, metric, 1)
    if low is not None and high is not None:
        return low, high
    if aggregator_of(metric).statistics is None:
        return None
    ends = [metric.scale * end for end in metric.bounds]
    if (value := value_of(results, metric)) is not None:
        ends.append(value)
    return min(ends), max(ends)


def by_group(results: Sequence[Result]) -> dict[str, dict[str, list[Result]]]:
    """Group results by column and value. A column with about one value an item is left out."""
    columns: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for column, values in result.case.item.groups.items():
            for value in values:
                columns[column][value].append(result)
    return {
        column: dict(sorted(members.items(), key=lambda pair: _natural(pair[0])))
        for column, members in columns.items()
        if has_breakdown(len(members), len(results))
    }


def group_figure(results: Sequence[Result], protocol: Protocol) -> GroupFigure:
    found = figure(results, protocol.metrics[0], protocol)
    answered = sum(result.status == "answered" for result in results)
    replied = sum(result.score() is not None for result in results)
    return GroupFigure(
        value=found.value if found else None,
        interval=(found.low, found.high) if found else None,
        items=len(results),
        scored=count_scored(results),
        units=found.units if found else 0,
        complete=not any(result.status in MISSING for result in results),
        answered=answered,
        few_answered=replied > 0 and 2 * answered <= replied,
        refused=2 * sum(result.status == "refused" for result in results) > replied,
    )


def _awaits_a_judge(results: Sequence[Result], metric: Metric) -> bool:
    """Whether some items still need a judge. The others alone would give a biased figure."""
    return any(
        r.case.gold and concerns(metric, r.case) and r.score(metric.score) is None
        for r in results
        if r.status == "unscored"
    )


def _natural(value: str) -> tuple[bool, int, str]:
    number = value.isascii() and value.isdigit() and len(value) < 20
    return (not number, int(value) if number else 0, value)
