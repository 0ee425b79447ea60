"""The log of one model's calls: `calls/MODEL_ID/*.jsonl`, a file for each writer."""

import heapq
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from snellen.core.call import Call, FailedTry, Request, Usage
from snellen.core.model import ModelCard
from snellen.store.lines import Appender, decoder, read_lines


class _Record(Struct, forbid_unknown_fields=True):
    """A line holds a call and its request, a failed try, or, first in each file, the card."""

    call: Call | None = None
    failed_try: FailedTry | None = None
    request: Raw = Raw()
    model: Raw = Raw()


_records = decoder(_Record)


class CallLog:
    def __init__(self, store: Path, model: ModelCard, warn: Callable[[str], Any]) -> None:
        self._folder = store / "calls" / model.id
        self._appender = Appender(self._folder, {"model": model})
        self._warn = warn
        self._calls: dict[str, Call] = {}
        """For each key the newest reply, or if there is none, a failure."""
        self._failures: dict[str, Call] = {}
        """For each key the newest failure."""
        self._failed_tries: dict[str, set[FailedTry]] = {}
        self._sizes: dict[Path, int] = {}
        """Each file's size when it was last read."""
        self._loaded = False

    def find(self, key: str, since: float | None = None) -> Call | None:
        """The newest reply to a request. A failed call is never found."""
        call = self._load()._calls.get(key)
        if call and call.reply and call.at >= (since or 0):
            return self.with_failed_tries(call, since)
        return None

    def failure(self, key: str, since: float) -> Call | None:
        """The newest failed call of a request, unless it is older than `since`."""
        call = self._load()._failures.get(key)
        return self.with_failed_tries(call, since) if call and call.at >= since else None

    def has_failed(self, key: str) -> bool:
        call = self._load()._calls.get(key)
        return call is not None and call.reply is None

    def failed_tries(self, key: str, since: float | None) -> list[FailedTry]:
        tries = (t for t in self._load()._failed_tries.get(key, ()) if t.at >= (since or 0))
        return sorted(tries, key=lambda each: each.at)

    def with_failed_tries(self, call: Call, since: float | None) -> Call:
        if call.key not in self._load()._failed_tries:
            return call
        return replace(call, failed_tries=tuple(self.failed_tries(call.key, since)))

    def largest_bills(self, keys: Iterable[str], how_many: int) -> list[tuple[str, Usage]]:
        """Among these keys, the bills with the most input, and those with the most output."""
        bills = []
        for key in keys:
            if (call := self.find(key)) and call.reply and call.reply.usage:
                bills.append((key, call.reply.usage))
            bills += [(key, each.usage) for each in self._failed_tries.get(key, ())]
        return [
            *heapq.nlargest(how_many, bills, key=lambda bill: bill[1].input_tokens),
            *heapq.nlargest(how_many, bills, key=lambda bill: bill[1].output_tokens),
        ]

    def append(self, call: Call, request: Request | None) -> None:
        self._load()._appender.append({"call": call, "request": request})
        self._keep(_Record(call=call))

    def append_failed_try(self, failed_try: FailedTry) -> None:
        self._load()._keep(_Record(failed_try=failed_try))
        self._appender.append({"failed_try": failed_try})

    def catch_up(self) -> bool:
        """Reads the files that have grown since they were read. Returns whether any has."""
        return self._loaded and self._read()

    def close(self) -> None:
        self._appender.close()

    def _load(self) -> "CallLog":
        if not self._loaded:
            self._read()
            self._loaded = True
        return self

    def _read(self) -> bool:
        before = dict(self._sizes)
        for path in sorted(self._folder.glob("*.jsonl")):
            with suppress(OSError):  # Reading it names the cause.
                self._sizes[path] = path.stat().st_size
            if path not in before or before[path] != self._sizes[path]:
                for record in read_lines(path, _records, self._warn):
                    self._keep(record)
        return before != self._sizes

    def _keep(self, record: _Record) -> None:
        if failed_try := record.failed_try:
            self._failed_tries.setdefault(failed_try.key, set()).add(failed_try)
        if call := record.call:
            known = self._calls.get(call.key, call)
            if (call.reply is not None, call.at) >= (known.reply is not None, known.at):
                self._calls[call.key] = call
            if call.reply is None and call.at >= self._failures.get(call.key, call).at:
                self._failures[call.key] = call


def replies_to(
    store: Path, model: ModelCard, keys: Collection[str], warn: Callable[[str], Any]
) -> dict[str, list[Call]]:
    """Return every reply on record for each key, oldest first."""
    found: dict[str, list[Call]] = {key: [] for key in keys}
    for path in (store / "calls" / model.id).glob("*.jsonl") if keys else ():
        for record in read_lines(path, _records, warn):
            if (call := record.call) and call.reply and call.key in found:
                found[call.key].append(call)
    return {key: sorted(calls, key=lambda call: call.at) for key, calls in found.items()}
