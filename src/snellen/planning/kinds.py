"""Fits a general protocol to the answer kind of its items."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from snellen.answers.kind import Kind
from snellen.answers.registry import kind_versions, kinds_in
from snellen.asking.prompts import built_in
from snellen.benchmarks.benchmark import STANDARD
from snellen.benchmarks.grounding import GROUNDING
from snellen.core.errors import InputError
from snellen.core.item import Case
from snellen.core.protocol import Protocol

_FOR_KINDS = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text(encoding="utf-8"))


def with_kinds(protocol: Protocol, cases: Sequence[Case]) -> Protocol:
    """Record the kinds' versions, and use a kind's instruction and metrics where none is set."""
    if protocol.structured and not all(case.item.schema for case in cases):
        raise InputError(f"--structured is for the kind fields, which {protocol.benchmark} lacks")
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
    return replace(protocol, kinds=kind_versions(cases, protocol))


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
    prompt, templates = protocol.prompt, {}
    for field in ("choice", "open"):
        instruction = (kind.choice_instruction if field == "choice" else "") or kind.instruction
        template = getattr(prompt, field)
        replaced = [("standard", getattr(STANDARD.prompt, field))]
        if field == "open":
            replaced.append(("standard", GROUNDING.prompt.open))
        if prompt.name in _FOR_KINDS:
            own = getattr(built_in(prompt.name), field).removeprefix("{prompt}\n")
            replaced.append((prompt.name, own))
        for name, old in replaced:
            template = template.replace(old, _FOR_KINDS[name].replace("{instruction}", instruction))
        templates[field] = template
    return replace(protocol, prompt=replace(prompt, **templates))


def _with_metrics(protocol: Protocol, kind: Kind, cases: Sequence[Case]) -> Protocol:
    metrics = tuple(kind.metrics(cases))
    # A file of boxes, read as another kind. Its headline depends on its rows.
    if metrics and all(each in protocol.metrics for each in GROUNDING.metrics):
        return replace(protocol, metrics=metrics, rubric=None)
    if metrics and protocol.metrics == STANDARD.metrics:
        return replace(protocol, metrics=metrics)
    return protocol
