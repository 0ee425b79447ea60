"""Suites: benchmarks that are run together and averaged."""

import tomllib
from functools import cache
from pathlib import Path

from msgspec import Struct


class Column(Struct, frozen=True):
    title: str
    benchmark: str
    metric: str | None = None
    """By default, the benchmark's first metric that is a percentage."""
    note: str = ""
    """Shown below the figures."""


class Suite(Struct, frozen=True):
    name: str
    averages: dict[str, tuple[Column, ...]]
    """Each is the arithmetic mean of its columns. The first is the headline."""
    title: str = ""

    @classmethod
    def of(cls, name: str, members: list[str]) -> "Suite":
        return cls(name, {"Avg.": tuple(Column(member, member) for member in members)})

    @property
    def columns(self) -> list[Column]:
        return list(dict.fromkeys(column for each in self.averages.values() for column in each))

    @property
    def members(self) -> list[str]:
        return list(dict.fromkeys(column.benchmark for column in self.columns))


@cache
def built_in_suites() -> dict[str, Suite]:
    """Return the suites that suites.toml declares."""
    declared = tomllib.loads(Path(__file__).with_name("suites.toml").read_text(encoding="utf-8"))
    return {
        name: Suite(
            name,
            {average: tuple(map(_column, each)) for average, each in table["averages"].items()},
            table["title"],
        )
        for name, table in declared.items()
    }


def _column(declared: str | dict[str, str]) -> Column:
    fields = {"benchmark": declared} if isinstance(declared, str) else declared
    return Column(**{"title": fields["benchmark"], **fields})
