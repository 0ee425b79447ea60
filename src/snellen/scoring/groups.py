"""Which group columns get a breakdown of the score."""

from collections import defaultdict
from collections.abc import Sequence

from snellen.core.item import Case

_ALWAYS_SHOWN = 500
_MAX_VALUES = 10_000


def has_breakdown(values: int, items: int) -> bool:
    """False for a column with so many values that it names items rather than groups them."""
    return values <= max(_ALWAYS_SHOWN, min(items // 2, _MAX_VALUES))


def group_warnings(cases: Sequence[Case]) -> tuple[str, ...]:
    """One warning for each column that gets no breakdown."""
    columns: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        for column, values in case.item.groups.items():
            columns[column].update(values)
    return tuple(
        f'the group "{column}" has {len(values):,} values among {len(cases):,} items, too many '
        "for a breakdown. `snellen export` gives each item's value and score."
        for column, values in columns.items()
        if not has_breakdown(len(values), len(cases))
    )
