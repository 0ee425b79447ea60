"""The arguments and exit statuses that commands share."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from snellen.core.options import Execution, Options

DONE = 0
WORSE = 1
BAD_INPUT = 2
INCOMPLETE = 3
INTERRUPTED = 130

DEFAULT_OPTIONS = Options()
DEFAULT_EXECUTION = Execution()

Models = Annotated[
    list[str],
    Parameter(
        name=["--model", "-m"],
        json_list=False,
        help="PROVIDER:NAME[,key=value]..., a pattern such as 'hf:out/checkpoint-*', or a short "
        "name from snellen.toml. May be repeated.",
    ),
]
ProtocolFlags = Annotated[Options, Parameter(name="*", group=Group("Protocol", sort_key=1))]
ExecutionFlags = Annotated[Execution, Parameter(name="*", group=Group("Calls", sort_key=2))]
NameOrFile = str | Path
"""Parsed as text. Including `Path` makes the shell complete file names."""
Texts = Annotated[list[str] | None, Parameter(json_list=False)]
"""A flag that may be repeated."""
Store = Annotated[Path, Parameter(help="The folder of recorded calls and runs.")]
Json = Annotated[bool, Parameter(help="Print JSON.")]


def given_keywords(*groups: Options | Execution) -> dict[str, Any]:
    """Return only the flags that were typed. A path that equals its default is a new object."""
    return {
        field.name: value
        for group in groups
        for field in fields(group)
        if (value := getattr(group, field.name)) is not field.default
    }


def keywords(*groups: Options | Execution) -> dict[str, Any]:
    """Return groups of flags as keyword arguments for the API."""
    return {name: value for group in groups for name, value in vars(group).items()}
