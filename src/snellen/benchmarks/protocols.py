"""Reads the `[protocols.NAME]` tables of a mapping, with its prompts, rubrics and metrics."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from snellen.asking.prompts import find_prompt
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, VLMEVALKIT
from snellen.benchmarks.grounding import GROUNDING, protocols_for
from snellen.core.errors import InputError, unknown_name
from snellen.core.protocol import Protocol
from snellen.datasets.formats.settings import to_protocol, to_struct
from snellen.datasets.own.mapping import Fields, Mapping
from snellen.scoring.headline import with_headline
from snellen.scoring.rubric import find_rubric, to_rubric

_PEERS = {"lmms-eval": LMMS_EVAL, "vlmevalkit": VLMEVALKIT}
_BASES = {
    "standard": STANDARD,
    "rank": Protocol(method="rank", parser="rank-sum"),
    "grounding": GROUNDING,
    **_PEERS,
}


def general_protocols(sorts: set[str]) -> dict[str, Protocol]:
    """Return the protocols of data that declares none, by the sorts of rows that it has."""
    return _PEERS if sorts <= {"question"} else protocols_for(sorts)


class ProtocolTables:
    def __init__(self, path: Path, mapping: Mapping, general: dict[str, Protocol]) -> None:
        self._path, self._mapping = path, mapping
        self._bases = _BASES | general
        self._tables = {"standard": mapping.protocol, **mapping.protocols}

    def protocols(self) -> dict[str, Protocol]:
        return {name: self._protocol(name, ()) for name in self._tables}

    def _protocol(self, name: str, derived: tuple[str, ...]) -> Protocol:
        """`derived` holds the protocols that are waiting for this one, to detect a loop."""
        table = f"protocols.{name}" if name in self._mapping.protocols else "protocol"
        where, fields = f"{self._path}, [{table}]", dict(self._tables[name])
        like = str(fields.pop("like", name if name in self._bases else "standard"))
        if like in derived:
            raise InputError(f"{where}: `like` leads back to this protocol")
        if like in self._tables and like != name:
            base = self._protocol(like, (*derived, name))
        elif like in self._bases:
            base = self._bases[like]
            if self._mapping.metrics:
                fields.setdefault("metrics", self._mapping.metrics)
        else:
            known = self._tables | self._bases
            raise InputError(f"{where}: {unknown_name('protocol', like, known)}")

        headline = fields.pop("headline", None)
        if "prompt" in fields:
            fields["prompt"] = self._prompt(fields["prompt"], base)
        if isinstance(fields.get("rubric"), str):
            fields["rubric"] = self._rubric(fields["rubric"])
        if isinstance(fields.get("metrics"), list | tuple):
            fields["metrics"] = [m for each in fields["metrics"] for m in _expanded(where, each)]
        protocol = to_protocol(where, msgspec.to_builtins(base) | fields)
        metrics = {metric.name: metric for metric in protocol.metrics}
        if headline is not None and str(headline) not in metrics:
            raise InputError(f"{where}: {unknown_name('metric', str(headline), metrics)}")
        return protocol if headline is None else with_headline(metrics[headline], protocol)

    def _prompt(self, given: Any, base: Protocol) -> Any:
        """Resolve a prompt's name, or a table that changes the prompt that its `like` names."""
        if isinstance(given, dict) and "like" in given:
            changes = {key: value for key, value in given.items() if key != "like"}
            return self._prompt(str(given["like"]), base) | changes
        if not isinstance(given, str):
            return given
        if given in self._mapping.prompts:
            return {"name": given, **self._mapping.prompts[given]}
        return msgspec.to_builtins(find_prompt(self._file_or_name(given), base.prompt))

    def _rubric(self, name: str) -> Any:
        if name in self._mapping.rubrics:
            fields = {"name": name, **self._mapping.rubrics[name]}
            return msgspec.to_builtins(to_rubric(f"{self._path}, [rubrics.{name}]", fields))
        return msgspec.to_builtins(find_rubric(self._file_or_name(name)))

    def _file_or_name(self, name: str) -> Path | str:
        beside = self._path.parent / name
        return beside if beside.is_file() else name


def _expanded(where: str, metric: Any) -> Iterator[Fields]:
    """Turn `for_each = {GROUP = [VALUE, ...]}` into one metric a value, named after the value."""
    if not (isinstance(metric, dict) and "for_each" in metric):
        yield metric
        return
    fields = dict(metric)
    groups = to_struct(f"{where}, for_each", fields.pop("for_each"), dict[str, list[str]])
    for group, values in groups.items():
        for value in values:
            yield fields | {"name": value.lower(), "where": {group: [value]}}
