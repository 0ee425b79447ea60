"""The fields of a TOML file become a struct, or an error that says what would fit."""

import re
from math import inf
from typing import Any, TypeVar

import msgspec

from snellen.core.errors import InputError, unknown_name
from snellen.core.protocol import SETTINGS, Protocol

T = TypeVar("T")


def to_struct(where: object, fields: dict[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {_explained(str(error), kind)}") from None


def to_protocol(where: object, fields: dict[str, Any]) -> Protocol:
    protocol = to_struct(where, fields, Protocol)
    for name, setting in SETTINGS.items():
        if error := setting.bounds_error(getattr(protocol, name)):
            raise InputError(f"{where}: `{name}` {error}")
    if empty := [column for column, values in protocol.where.items() if not values]:
        raise InputError(f"{where}: `where.{empty[0]}` needs one value or more")
    ranges = [(metric.bounds[1] - metric.bounds[0], metric.scale) for metric in protocol.metrics]
    if not ranges or not all(0 < span < inf and 0 < scale < inf for span, scale in ranges):
        raise InputError(
            f"{where}: `metrics` needs one or more, each with rising `bounds` and a `scale` over 0"
        )
    return protocol


def _explained(fault: str, kind: type) -> str:
    import msgspec.inspect as types

    what, _, place = fault.partition(" - at `$")
    wanted: Any = types.type_info(kind)
    for key in re.findall(r"\.(\w+)", place):
        wanted = next((each.type for each in wanted.fields if each.name == key), None)
        wanted = getattr(wanted, "types", [wanted])[0]
        wanted = getattr(wanted, "item_type", wanted)
    if stray := re.fullmatch(r"Object contains unknown field `(.*)`", what):
        return str(unknown_name("key", stray[1], (each.name for each in wanted.fields)))
    if isinstance(wanted, types.LiteralType):
        what += f". Choose from: {', '.join(map(str, wanted.values))}."
    return f"`{place.lstrip('.')}: {what}" if place else what
