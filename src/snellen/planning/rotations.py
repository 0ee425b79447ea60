"""Circular evaluation in a plan: rotations that the data holds, or that Snellen makes."""

from collections.abc import Sequence

from msgspec.structs import replace

from snellen.answers.registry import kinds_in
from snellen.asking.circular import rotations
from snellen.asking.render import slots_of
from snellen.asking.sample import units_of
from snellen.benchmarks.benchmark import CIRCULAR, Benchmark
from snellen.core.errors import InputError
from snellen.core.item import LETTERS, Case
from snellen.core.protocol import Metric, Protocol


def holds_rotations(cases: Sequence[Case]) -> bool:
    """Whether the data's units are one question with its options reordered, rather than pairs.

    The majority decides, since published data has rotations with a typing error.
    """
    units = _choice_units(cases)
    return 2 * sum(map(_is_rotated, units)) > len(units)


def with_rotations(
    protocol: Protocol, cases: list[Case], benchmark: Benchmark
) -> tuple[Protocol, list[Case]]:
    if holds_rotations(cases):
        metrics = CIRCULAR if protocol.metrics == (Metric(),) else protocol.metrics
        return replace(protocol, circular=False, metrics=metrics), cases
    if not protocol.circular:
        return protocol, cases
    if not any(case.item.options for case in cases):
        raise InputError(f"{protocol.benchmark}: --circular needs items with options")
    if own := [kind.name for kind in kinds_in(cases) if kind.instruction]:
        raise InputError(f"--circular is for single choices, not for the kind {own[0]}")
    if protocol.method == "generate" and "options" not in slots_of(protocol.prompt):
        raise InputError(f"--circular: the prompt {protocol.prompt.name} has no {{options}}")
    headline = benchmark.all_protocols["standard"].metrics[0]
    if headline.units in ("all", "mean-and-all") and _choice_units(cases):
        raise InputError(
            f"--circular: {protocol.benchmark} scores several questions together, "
            "so it can't also score each one's rotations together"
        )
    rotated = [rotation for case in cases for rotation in rotations(_unpaired(case))]
    return replace(protocol, metrics=circular_metrics(protocol.metrics)), rotated


def circular_metrics(metrics: Sequence[Metric]) -> tuple[Metric, ...]:
    """Boxes among the questions aren't rotated, and keep their own figures."""
    rotated = (replace(metrics[0], name=each.name, units=each.units) for each in CIRCULAR)
    return (*rotated, *(each for each in metrics if each.over in ("present", "absent")))


def _choice_units(cases: Sequence[Case]) -> list[list[Case]]:
    return [unit for unit in units_of(c for c in cases if c.item.options) if len(unit) > 1]


def _is_rotated(unit: Sequence[Case]) -> bool:
    def question(case: Case) -> object:
        options = dict(zip(LETTERS, case.item.options, strict=False))
        right = frozenset(options.get(letter) for letter in case.gold)
        return case.item.question, frozenset(case.item.options), right

    # An imported file of letters has no option texts: only its gold letter moves.
    if not unit[0].item.question and len({case.item.options for case in unit}) == 1:
        return True
    return len(set(map(question, unit))) == 1 and len({case.item.options for case in unit}) > 1


def _unpaired(case: Case) -> Case:
    """A question's rotations become its unit. Its pair stays one cluster."""
    item = case.item
    if not (item.unit and item.options):
        return case
    cluster = item.cluster or (None if item.all_media else item.unit)
    return replace(case, item=replace(item, unit=None, cluster=cluster))
