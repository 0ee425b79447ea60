"""The shape of the gold objects: their keys and nesting, without any value."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

Schema = dict[str, Any]
"""A JSON Schema, in the strict form that providers take: every key is required, and may be null."""


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """Normalise a key, so that `Unit Price`, `unit_price` and `unitPrice` are equal."""
    return re.sub(r"[\s_*:-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def schema_of(values: Sequence[Any]) -> Schema:
    """Return the schema that fits all the values. One value beside lists is a list of one."""
    if any(isinstance(value, list) for value in values):
        members = [m for value in values for m in (value if isinstance(value, list) else [value])]
        return {"type": "array", "items": schema_of(members)}
    by_name: dict[str, list[Any]] = {}
    for value in values:
        for name, part in value.items() if isinstance(value, dict) else ():
            by_name.setdefault(name, []).append(part)
    if not by_name:
        return {"type": ["string", "null"]}
    return {
        "type": "object",
        "properties": {name: schema_of(parts) for name, parts in by_name.items()},
        "required": list(by_name),
        "additionalProperties": False,
    }


def described(schema: Schema) -> str:
    """Name an object's keys, as in `"total", "items" (a list of objects with the keys "name")`."""
    return ", ".join(f'"{name}"{_form(part)}' for name, part in schema["properties"].items())


def _form(schema: Schema) -> str:
    if "properties" in schema:
        return f" (an object with the keys {described(schema)})"
    if "properties" in schema.get("items", ()):
        return f" (a list of objects with the keys {described(schema['items'])})"
    return " (a list)" if "items" in schema else ""


def fields_of(schema: Schema, path: str = "") -> Iterator[str]:
    """Yield the path of every field, as `values_in` writes it."""
    if "items" in schema:
        yield from fields_of(schema["items"], path)
    for name, part in schema.get("properties", {}).items():
        yield joined(path, name)
        yield from fields_of(part, joined(path, name))


def values_in(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every field with its path, parents first. A list's members share its path."""
    if isinstance(value, list):
        for member in value:
            if path and not isinstance(member, dict | list):
                yield path, member
            yield from values_in(member, path)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield joined(path, name), part
            yield from values_in(part, joined(path, name))
