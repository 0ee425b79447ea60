"""Short names and steady colours for a report's models."""

from collections.abc import Sequence
from itertools import combinations
from unicodedata import east_asian_width

from msgspec import Struct

from snellen.results.run import Run

_WIDEST = 34


class Series(Struct, frozen=True):
    name: str
    number: int
    """It picks the colour and the marker."""


class Names:
    """`hf:org/name,dtype=bfloat16` is called `name`, with more only to tell it from a namesake."""

    def __init__(self, runs: Sequence[Run]) -> None:
        labels = [run.model for run in runs]
        short = {run.id: _shortest(run.model, labels) for run in runs}
        clashing = {
            short[a.id]
            for a, b in combinations(runs, 2)
            if short[a.id] == short[b.id] and _are_two(a, b)
        }
        by_name: dict[str, Series] = {}
        self._series = {}
        for run in runs:
            name = short[run.id]
            if name in clashing:
                name = f"{clipped(name, 24)} ({run.head.model.id[:6]})"
            self._series[run.id] = by_name.setdefault(name, Series(name, len(by_name)))

    def __getitem__(self, run: Run) -> Series:
        return self._series[run.id]

    def marked(self, run: Run) -> Series:
        """For a table or chart of one run a model, in which the name can say it is incomplete."""
        series = self[run]
        return series if run.complete else Series(f"{series.name} (incomplete)", series.number)


def clipped(text: str, width: int = _WIDEST) -> str:
    """One line of printable signs. It is cut in the middle, since names often differ at the end."""
    line = "".join(sign if sign.isprintable() else "\ufffd" for sign in " ".join(text.split()))
    columns = sum(2 if east_asian_width(sign) in "WF" else 1 for sign in line)
    if columns <= width:
        return line
    kept = (width - 1) * len(line) // columns
    return f"{line[: kept - kept // 2]}…{line[len(line) - kept // 2 :]}"


def _are_two(a: Run, b: Run) -> bool:
    """One label on two benchmarks is one model, as it is for `compare`: imports' ids may differ."""
    told_apart = a.model != b.model or a.benchmark == b.benchmark
    return told_apart and a.head.model.id != b.head.model.id


def _shortest(label: str, labels: Sequence[str]) -> str:
    name, options = _parts(label)
    namesakes = [theirs for other, theirs in map(_parts, labels) if other == name]
    own = [each for each in options if not all(each in theirs for theirs in namesakes)]
    return clipped(",".join([name, *own]))


def _parts(label: str) -> tuple[str, list[str]]:
    spec, *options = label.split(",")
    provider, _, name = spec.partition(":")
    if not (name and provider.isalpha()):
        return label, []
    return name.rstrip("/").rpartition("/")[2] or name, options
