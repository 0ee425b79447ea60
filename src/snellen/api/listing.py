"""`list_names`: benchmarks, stored runs, and the names that options take."""

import logging
import time
from pathlib import Path
from typing import Any, get_args

from snellen.answers.registry import KINDS
from snellen.api.inputs import PathName
from snellen.api.results import CommandResult
from snellen.asking.prompts import built_in, prompt_names
from snellen.asking.styles import styles
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark
from snellen.core.blocks import Table, View
from snellen.core.errors import unknown_name
from snellen.core.listing import Listing
from snellen.core.options import DEFAULT_STORE
from snellen.core.protocol import traits
from snellen.core.wording import shortened
from snellen.models.spec import providers
from snellen.parsing.registry import PARSERS
from snellen.running.config import read_config
from snellen.running.evaluate import all_suites
from snellen.scoring.rubric import find_rubric, rubric_names
from snellen.scoring.scorers.registry import SCORERS
from snellen.store.runs import list_heads


def list_names(what: Listing | None = None, *, store: PathName = DEFAULT_STORE) -> CommandResult:
    """Return the names of one kind or of all kinds, as `snellen list` does."""
    if what and what not in get_args(Listing):
        raise unknown_name("kind of name", what, get_args(Listing))
    listed = {kind: _rows(kind, Path(store)) for kind in ([what] if what else get_args(Listing))}
    return CommandResult(
        listed,
        lambda: _view(listed),
        lambda: ({"kind": kind} | row for kind, rows in listed.items() for row in rows),
    )


def _view(listed: dict[str, list[dict[str, Any]]]) -> View:
    for position, (kind, rows) in enumerate(listed.items()):
        if position:
            yield ""
        yield kind.capitalize() if rows else f"{kind.capitalize()}: none"
        if rows:
            yield Table(list(rows[0]), [list(map(_cell, row.values())) for row in rows])


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return ", ".join(value) if isinstance(value, list) else str(value)


def _rows(kind: str, store: Path) -> list[dict[str, Any]]:
    match kind:
        case "benchmarks":
            return [
                {
                    "name": name,
                    "title": (found := find_benchmark(name)).title,
                    "protocols": list(found.all_protocols),
                    "splits": list(found.splits),
                    "items": next(iter(found.items.values()), None),
                }
                for name in benchmark_names()
            ]
        case "suites":
            return [{"name": n, "members": s.members} for n, s in all_suites(read_config()).items()]
        case "runs":
            return [
                {
                    "id": head.id,
                    "started": time.strftime("%Y-%m-%d %H:%M", time.localtime(head.started)),
                    "benchmark": head.protocol.benchmark,
                    "model": head.model.label,
                    "protocol": head.protocol.id,
                    "items": head.protocol.data.items,
                    "complete": not head.unfinished,
                    "traits": traits(head.protocol),
                }
                for head in list_heads(store, logging.getLogger("snellen").warning)
            ]
        case "models":
            # Only the head of a spec: its options may hold a key.
            short = {name: spec.partition(",")[0] for name, spec in read_config().models.items()}
            return [{"name": f"{name}:NAME", "spec": ""} for name in providers()] + [
                {"name": name, "spec": spec} for name, spec in short.items()
            ]
        case "prompts":
            return [
                {"name": n, "template": shortened(built_in(n).choice, 110)} for n in prompt_names()
            ]
        case "treatments":
            return [{"name": "blind", "version": "", "look": "no images", "colours": "lost"}] + [
                {
                    "name": name,
                    "version": each.version,
                    "look": each.look,
                    "colours": "lost" if each.colourless else "kept",
                }
                for name, each in styles().items()
            ]
        case "rubrics":
            found_rubrics = map(find_rubric, rubric_names())
            return [{"name": r.name, "verdict": r.verdict, "items": r.items} for r in found_rubrics]
        case "kinds":
            return [{"name": name, "version": each.version} for name, each in KINDS.items()]
        case "scorers":
            return [{"name": name, "version": each.version} for name, each in SCORERS.items()]
        case _:
            return [{"name": name, "version": each.version} for name, each in PARSERS.items()]
