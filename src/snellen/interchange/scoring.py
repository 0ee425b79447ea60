"""How an exported run was scored, so that importing it again gives the same figures."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from snellen.core.protocol import Prompt, Protocol
from snellen.core.result import Result
from snellen.interchange.entries import Entry
from snellen.interchange.recorded import Recorded, named
from snellen.store.runs import read_head

log = logging.getLogger("snellen")

_OF_THE_REPLIES = ("method", "prompt", "circular", "until_decided", "largest_cluster")
_OF_SCORING = ("name", "parser", "guess", "guess_seed", "scorer", "metrics")


def to_export(protocol: Protocol) -> dict[str, Any]:
    """The fields that decide how replies are read, scored and added up."""
    fields: dict[str, Any] = msgspec.to_builtins(_scoring_alone(protocol))
    return {"name": protocol.name, **fields}


def exported_scoring(recorded: Recorded, store: Path) -> Protocol | None:
    """What the file states. A flat table states only its run's id, which the store may have."""
    if recorded.scoring:
        return _scoring_alone(recorded.scoring)
    head = read_head(store, recorded.run) if recorded.run.isalnum() else None
    # A flat table has no likelihoods.
    return _scoring_alone(head.protocol) if head and head.protocol.method == "generate" else None


def as_asked(protocol: Protocol, exported: Protocol) -> Protocol:
    """With what is true of the replies however they are scored, such as their options' labels."""
    return replace(protocol, **{name: getattr(exported, name) for name in _OF_THE_REPLIES})


def as_scored(protocol: Protocol, exported: Protocol) -> Protocol:
    fields = {name: getattr(exported, name) for name in _OF_SCORING}
    if exported.scorer.startswith("py:"):
        log.warning(
            "the run was scored by %s, and a file never decides what code runs. For its figures, "
            "pass that function to `snellen score --scorer`.",
            exported.scorer,
        )
        return protocol
    return replace(protocol, **fields)


def changed_scores(entries: Sequence[Entry], results: Sequence[Result]) -> tuple[str, ...]:
    """A warning if items of an export now score otherwise than the file says."""
    changed = [
        result.case.item.id
        for entry, result in zip(entries, results, strict=True)
        if result.case.kind != "box"
        and (was := entry.record.score) is not None
        and (now := result.score()) is not None
        and abs(now - was) > 1e-6
    ]
    advice = "with another score than in the file; name the run's own --protocol or --parser"
    return named(changed, "item", advice)


def _scoring_alone(protocol: Protocol) -> Protocol:
    fields = {name: getattr(protocol, name) for name in (*_OF_THE_REPLIES, *_OF_SCORING)}
    reading = Prompt(labels=protocol.prompt.labels, answer=protocol.prompt.answer)
    return replace(Protocol(**fields), prompt=reading)
