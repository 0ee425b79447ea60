"""Seeded, stratified samples: one order of the data, of which every prefix is a fair sample."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from snellen.core.hashing import uniform
from snellen.core.item import Case

Unit = list[Case]


def units_of(cases: Iterable[Case]) -> list[Unit]:
    """Group the cases that are scored together, in the order of the data."""
    units: dict[tuple[bool, str], Unit] = defaultdict(list)
    for case in cases:
        units[case.item.unit is None, case.item.unit or case.item.id].append(case)
    return list(units.values())


def seeded_order(units: Sequence[Unit], seed: int) -> list[Unit]:
    """Shuffle the units, stratified by coarse groups first and by finer ones within them."""
    values: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for unit in units:
        for column, value in unit[0].item.groups.items():
            values[column].add(value)
    columns = sorted(values, key=lambda column: (len(values[column]), column))
    return _interleave(units, [column for column in columns if len(values[column]) > 1], seed)


def _interleave(units: Sequence[Unit], columns: Sequence[str], seed: int) -> list[Unit]:
    if not columns or len(units) == 1:
        return sorted(units, key=lambda unit: uniform("sample", seed, unit[0].item.id))
    strata: dict[tuple[str, ...], list[Unit]] = defaultdict(list)
    for unit in units:
        strata[unit[0].item.groups.get(columns[0], ())].append(unit)
    # Spread each stratum evenly over [0, 1) from a random start, so small ones are sampled too.
    placed: list[tuple[float, Unit]] = []
    for members in strata.values():
        ordered = _interleave(members, columns[1:], seed)
        start = uniform("start", seed, columns[0], ordered[0][0].item.id)
        placed += [((rank + start) / len(ordered), unit) for rank, unit in enumerate(ordered)]
    return [unit for _, unit in sorted(placed, key=lambda pair: pair[0])]


def take(units: Iterable[Unit], limit: int | None) -> list[Case]:
    """Return the first `limit` cases, rounded up to a whole unit."""
    taken: list[Case] = []
    for unit in units:
        if limit is not None and len(taken) >= limit:
            break
        taken += unit
    return taken
