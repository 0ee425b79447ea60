"""Fits a general protocol to the answer kind of its items."""

from collections.abc import Sequence

from msgspec.structs import replace

from snellen.answers.kind import Kind
from snellen.answers.registry import kind_versions, kinds_in
from snellen.benchmarks.benchmark import STANDARD
from snellen.benchmarks.grounding import GROUNDING
from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.protocol import Protocol


def with_kinds(protocol: Protocol, cases: Sequence[Case]) -> Protocol:
    """Record the kinds' versions, and use a kind's instruction and metrics where none is set."""
    kinds = kinds_in(cases)
    for kind in kinds:
        own = [case for case in cases if case.kind == kind.name]
        fitted = _with_metrics(_with_instruction(protocol, kind), kind, own)
        if len(kinds) > 1 and fitted != protocol:
            other = next(case for case in cases if case.kind != kind.name)
            raise InputError(
                f"{protocol.benchmark}: item {own[0].item.id} has the kind {kind.name}, which "
                f"can't share a run with item {other.item.id}, of the kind {other.kind}. "
                "Choose one kind with --kind, or select items with --where."
            )
        protocol = fitted
    return replace(protocol, kinds=kind_versions(cases))


def named_kind(
    name: str | None, cases: Sequence[Case], benchmark: str
) -> tuple[str | None, tuple[str, ...]]:
    """Return the kind that the user named, or None and a warning if the benchmark ignored it."""
    if name and any(case.kind != name for case in cases):
        return None, (f"--kind has no effect: {benchmark} sets its own answer kinds",)
    return name, ()


def _with_instruction(protocol: Protocol, kind: Kind) -> Protocol:
    """Replace the general templates, also where a prompt includes them through `{prompt}`."""
    if not kind.instruction:
        return protocol
    prompt, template = protocol.prompt, "{hint}\n{question}\n{options}\n" + kind.instruction
    prompt = replace(
        prompt,
        choice=prompt.choice.replace(STANDARD.prompt.choice, template),
        open=prompt.open.replace(STANDARD.prompt.open, template).replace(
            GROUNDING.prompt.open, template
        ),
    )
    return replace(protocol, prompt=prompt)


def _with_metrics(protocol: Protocol, kind: Kind, cases: Sequence[Case]) -> Protocol:
    metrics = tuple(kind.metrics(cases))
    if metrics and protocol.metrics == GROUNDING.metrics:  # A file of boxes, read as another kind.
        return replace(protocol, metrics=metrics, rubric=None)
    if metrics and protocol.metrics == STANDARD.metrics:
        return replace(protocol, metrics=metrics)
    return protocol
