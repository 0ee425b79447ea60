"""Lists the metrics that a run has, and makes any one of them its headline."""

import re
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from snellen.answers.registry import kind_of, kinds_in
from snellen.core.errors import InputError, unknown_name
from snellen.core.item import Case
from snellen.core.protocol import Metric, Protocol
from snellen.core.registry import Name

ScoreNames = Sequence[tuple[Case, Collection[str]]]
"""Cases, each with the names of its scores."""

_PASS_AT = re.compile(r"pass@([1-9]\d{0,8})")
_ALL_K_UP_TO = 5


def available_metrics(protocol: Protocol, scored: ScoreNames) -> list[Metric]:
    """Return the protocol's metrics, a mean for each other score, and the metrics of repeats."""
    declared = {metric.name for metric in protocol.metrics}
    of_repeats = _repeat_metrics(protocol, [case for case, _ in scored])
    found = [*protocol.metrics, *_means_of_other_scores(protocol, scored)]
    return found + [metric for metric in of_repeats if metric.name not in declared]


def with_headline_named(protocol: Protocol, name: str, scored: ScoreNames) -> Protocol:
    """Put the named metric first, or raise an `InputError` that lists the names."""
    known = {metric.name: metric for metric in available_metrics(protocol, scored)}
    if name not in known and needs_repeats(name):
        k = int(found[1]) if (found := _PASS_AT.fullmatch(name)) else 2
        if protocol.repeats < max(k, 2):
            raise InputError(f"--metric {name} needs a run with --repeats {max(k, 2)} or more")
        if found and "pass@1" in known:
            known[name] = replace(known["pass@1"], name=name, pass_at=k)
    if name not in known:
        raise unknown_name(f"metric of {protocol.benchmark}:", name, known)
    return with_headline(known[name], protocol)


def with_headline(headline: Metric, protocol: Protocol) -> Protocol:
    others = (metric for metric in protocol.metrics if metric != headline)
    return replace(protocol, metrics=(headline, *others))


def needs_repeats(name: str) -> bool:
    return name == "majority" or bool(_PASS_AT.fullmatch(name))


def with_scorers_metric(protocol: Protocol, named: Metric, cases: Iterable[Case]) -> Protocol:
    """Make the metric that a user's scorer names the headline."""
    if any(replace(metric, units="each") == named for metric in protocol.metrics):
        return protocol  # It was made with this scorer, and may have chosen another headline.
    # For short answers `score` now only mirrors that metric, unless a judge gives it.
    mirrored = any(kind.short for kind in kinds_in(cases)) and not protocol.judge
    if protocol.metrics[0].units == "all":
        named = replace(named, units="all")
    kept = (
        metric
        for metric in protocol.metrics
        if named.name not in (metric.name, metric.score)
        and not (mirrored and metric.score == "score")
    )
    return replace(protocol, metrics=(named, *kept))


def without_scorers_metrics(protocol: Protocol) -> Protocol:
    """Drop the metrics that came with the protocol's scorer, which another scorer doesn't give."""
    kept = tuple(m for m in protocol.metrics if m.lacking not in ("worst", "zero-if-unanswered"))
    return replace(protocol, metrics=kept or (Metric(units=protocol.metrics[0].units),))


def _means_of_other_scores(protocol: Protocol, scored: ScoreNames) -> list[Metric]:
    read = {metric.score for metric in protocol.metrics}
    if any(metric.lacking == "worst" for metric in protocol.metrics):
        read.add("score")
    # Any other kind declares the metrics of its own scores.
    short = [(case, names) for case, names in scored if kind_of(case).short]
    plain = Metric(lacking="zero-if-unanswered" if len(short) == len(scored) else "left-out")
    if not Name.parse(protocol.scorer).function:
        scored = short
    names = dict.fromkeys(name for _, names in scored for name in names)
    declared = {metric.name for metric in protocol.metrics}
    extra = {f"scorer.{n}" if n in declared else n: n for n in names if n not in read}
    return [replace(plain, name=name, score=score) for name, score in extra.items()]


def _repeat_metrics(protocol: Protocol, cases: Sequence[Case]) -> list[Metric]:
    """Return pass@k and the majority vote. They add items up as the protocol's accuracy does."""
    repeats = protocol.repeats
    if repeats < 2:
        return []
    base = next(filter(_is_accuracy, protocol.metrics), None)
    kinds = kinds_in(cases)
    graded = any(metric.lacking == "worst" or metric.lower_is_better for metric in protocol.metrics)
    if base is None and graded and any(kind.short for kind in kinds):
        return []  # Such a scorer doesn't say which replies are right.
    base = replace(base or Metric(), pass_at=0, majority=False)
    powers = {2**power for power in range(repeats.bit_length())}
    sizes = range(1, repeats + 1) if repeats <= _ALL_K_UP_TO else sorted(powers | {repeats})
    metrics = [replace(base, name=f"pass@{k}", pass_at=k) for k in sizes]
    if not any(kind.coordinates for kind in kinds):  # Two replies rarely give the same box.
        metrics.append(replace(base, name="majority", majority=True))
    return metrics


def _is_accuracy(metric: Metric) -> bool:
    free = ("name", "macro", "over", "pass_at", "majority")
    plain = Metric(**{name: getattr(metric, name) for name in free})
    return metric in (plain, replace(plain, units="all"))
