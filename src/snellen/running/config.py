"""`snellen.toml`: short names for models, and the user's own suites."""

from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.core.errors import InputError
from snellen.datasets.formats.text import read_toml

FILE_NAME = "snellen.toml"


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    models: dict[str, str] = {}
    suites: dict[str, list[str]] = {}


def read_config() -> Config:
    """Read the current folder's file only: one higher up might redirect requests unnoticed."""
    path = Path(FILE_NAME)
    if not path.is_file():
        return Config()
    try:
        config = msgspec.convert(read_toml(path), Config)
    except msgspec.ValidationError as error:
        raise InputError(
            f'{path}: {error}. It takes [models] with name = "PROVIDER:NAME", '
            'and [suites] with name = ["benchmark", ...].'
        ) from None
    for name, model in config.models.items():
        # A file that came with a download must not put its own model in place of one in full.
        if ":" in name or "," in name:
            raise InputError(f'{path}: the short name "{name}" can\'t hold a colon or a comma')
        if ":" not in model:
            raise InputError(f'{path}: the short name "{name}" must stand for PROVIDER:NAME')
    return config
