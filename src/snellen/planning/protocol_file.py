"""A protocol as one readable TOML file, for running it again elsewhere."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.core.protocol import Protocol, spelled_out
from snellen.datasets.formats.settings import to_protocol
from snellen.datasets.formats.text import read_toml

FORMAT = 1


def to_toml(protocol: Protocol) -> str:
    import tomli_w

    if protocol.prompt_search:  # One model's choice is no part of the protocol.
        protocol = replace(protocol, prompt=protocol.prompt_search.prompts[0])
    fields = _without_nulls({"format": FORMAT, "id": protocol.id, **spelled_out(protocol)})
    text = tomli_w.dumps(fields)
    # Templates read best over several lines, but that form turns a carriage return into a newline.
    return text if "\\r" in text else tomli_w.dumps(fields, multiline_strings=True)


def read_protocol(path: Path) -> Protocol:
    fields = read_toml(path)
    fields.pop("id", None)
    if not fields:
        raise InputError(f"{path}: the file is empty")
    if str(found := fields.pop("format", FORMAT)) != str(FORMAT):
        raise InputError(
            f"{path} is in protocol format {found}, and this version of Snellen reads "
            f"format {FORMAT}. Upgrade Snellen."
        )
    return to_protocol(f"{path} is not a protocol file", fields)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
