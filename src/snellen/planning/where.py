"""`--where COLUMN=VALUE[,VALUE]`: keeping only the items of some groups."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

from snellen.asking.sample import units_of
from snellen.core.errors import InputError
from snellen.core.item import Case

Where = dict[str, tuple[str, ...]]

_MOST_LISTED = 30


def read_where(texts: Sequence[str], stated: Where, cases: Sequence[Case]) -> Where:
    """The filter in the data's own spelling, sorted so that one filter has one id.

    `texts` are the flags. They replace what the protocol has `stated` for the same column.
    """
    known: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        for column, values in case.item.groups.items():
            known[column].update(values)
    found = {}
    for name, values in stated.items():
        column = _column(name, known)
        found[column] = {_value(value, column, known[column]) for value in values}
    given: dict[str, set[str]] = defaultdict(set)
    for text in texts:
        name, listed = _split_at_equals(text, known)
        column = _column(name, known)
        given[column].update(_values(listed, column, known[column]))
    return {column: tuple(sorted(values)) for column, values in sorted((found | given).items())}


def matches(case: Case, where: Where) -> bool:
    """Whether the item has one of the values in each of the columns."""
    groups = case.item.groups
    return all(not set(each).isdisjoint(groups.get(column, ())) for column, each in where.items())


def kept_by(where: Where, cases: Sequence[Case]) -> list[Case]:
    """The cases that match, each with the rest of its unit, in the order of the data."""
    if not where:
        return list(cases)
    units = (unit for unit in units_of(cases) if any(matches(case, where) for case in unit))
    kept = {case.item.id for unit in units for case in unit}
    return [case for case in cases if case.item.id in kept]


def split_column(cases: Sequence[Case]) -> str | None:
    """The group by which `--split` picks rows from a single file."""
    return _spelling("split", {column for case in cases for column in case.item.groups})


def _split_at_equals(text: str, columns: Collection[str]) -> tuple[str, str]:
    """A column's name may itself hold an equals sign."""
    if "=" not in text:
        raise InputError(f'--where takes COLUMN=VALUE[,VALUE], not "{text}". {_groups(columns)}')
    splits = [(text[:n], text[n + 1 :]) for n, sign in enumerate(text) if sign == "="]
    return next((each for each in splits if _spelling(each[0], columns) is not None), splits[0])


def _values(listed: str, column: str, known: Collection[str]) -> list[str]:
    """Split at commas, except inside a value that the data has. The longest such value wins."""
    parts, values = listed.split(","), []
    while parts:
        ends = range(len(parts), 1, -1)
        end = next((n for n in ends if _spelling(",".join(parts[:n]), known) is not None), 1)
        values.append(_value(",".join(parts[:end]), column, known))
        parts = parts[end:]
    return values


def _column(name: str, known: Mapping[str, object]) -> str:
    if (found := _spelling(name, known)) is None:
        raise InputError(f'--where: "{name}" is not a group of this data. {_groups(known)}')
    return found


def _value(value: str, column: str, known: Collection[str]) -> str:
    if (found := _spelling(value, known)) is None:
        near = "".join(f' Did you mean "{each}"?' for each in get_close_matches(value, known, n=1))
        raise InputError(
            f'--where: no item has {column} "{value}".{near} The values are: {_listed(known)}.'
        )
    return found


def _spelling(name: str, known: Collection[str]) -> str | None:
    """The name itself, or the only one that differs from it in case or outer spaces."""
    if name in known:
        return name
    alike = [each for each in known if each.strip().casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def _groups(columns: Collection[str]) -> str:
    return f"The groups are: {_listed(columns)}." if columns else "The data has no groups."


def _listed(names: Collection[str]) -> str:
    shown = [f'"{name}"' if "," in name else name for name in sorted(names)[:_MOST_LISTED]]
    more = [f"and {len(names) - len(shown):,} more"] if len(names) > len(shown) else []
    return ", ".join(shown + more)
