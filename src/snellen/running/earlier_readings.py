"""The answers that a run's stored file already holds for its long replies."""

from functools import cached_property
from pathlib import Path

from snellen.answers.math.latex import is_latex
from snellen.answers.registry import kind_of
from snellen.core.call import Call
from snellen.core.item import Case
from snellen.core.registry import Name
from snellen.core.result import Reading, RunHead
from snellen.store.runs import stream_results

_LONG_REPLY = 2000
"""In characters. A shorter reply is parsed about as quickly as it is looked up."""


class EarlierReadings:
    """The run's id covers its items and the versions of its parser and kinds, so the same call
    reads the same. A plug-in's code may change under one version, and always reads again.
    """

    def __init__(self, store: Path, head: RunHead, earlier: RunHead | None) -> None:
        self._store, self._run_id = store, head.id
        self._usable = (
            earlier is not None
            and earlier.versions == head.versions
            and Name.parse(head.protocol.parser).base == "shared"
        )

    def find(self, case: Case, call: Call) -> Reading | None:
        if not (self._usable and _is_long(call)):
            return None
        kind = kind_of(case)
        if not type(kind).__module__.startswith("snellen."):
            return None
        if kind.short and any(map(is_latex, case.gold)):  # A formula may replace its reading.
            return None
        return self._readings.get((case.item.id, call.key, call.at))

    @cached_property
    def _readings(self) -> dict[tuple[str, str, float], Reading]:
        return {
            (result.case.item.id, attempt.call.key, attempt.call.at): attempt.reading
            for result in stream_results(self._store, self._run_id)
            for attempt in result.attempts
            # A guess and a judge's verdict may have replaced what the parser found.
            if attempt.call and attempt.reading and not (attempt.guessed or attempt.verdicts)
            if _is_long(attempt.call)
        }


def _is_long(call: Call) -> bool:
    return call.reply is not None and len(call.reply.text) >= _LONG_REPLY and not call.inner
