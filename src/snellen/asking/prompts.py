"""Prompts by name or from a user's file."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from snellen.core.errors import InputError, unknown_name
from snellen.core.protocol import Prompt
from snellen.datasets.formats.settings import to_struct
from snellen.datasets.formats.text import read_text, read_toml

_GENERAL = Path(__file__).with_name("prompts.toml")


@cache
def _tables(path: Path) -> dict[str, dict[str, Any]]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def built_in(name: str, path: Path = _GENERAL) -> Prompt:
    """Return the prompt in the table `name` of the TOML file at `path`."""
    if name not in _tables(path):
        raise unknown_name("prompt (or prompt file)", name, _tables(path))
    return msgspec.convert({"name": name, **_tables(path)[name]}, Prompt)


def prompt_names() -> list[str]:
    return list(_tables(_GENERAL))


def find_prompt(name: str | Path, base: Prompt) -> Prompt:
    """Load a built-in prompt, a TOML file of `Prompt`'s fields, or a text file with a template."""
    path = Path(name)
    if name in prompt_names() or not path.is_file():
        return _extend(built_in(str(name)), base)
    if path.suffix.lower() == ".toml":
        fields = read_toml(path)
    else:
        template = read_text(path).replace("\r\n", "\n").strip("\n")
        fields = {"choice": template, "open": template}
    prompt = _extend(to_struct(path, {"name": path.stem, **fields}, Prompt), base)
    if not fields or ("{question}" not in prompt.choice and "{prompt}" not in str(fields)):
        raise InputError(f"{path}: the template has no {{question}}")
    return prompt


def _extend(prompt: Prompt, base: Prompt) -> Prompt:
    """Put the base's templates where `{prompt}` stands, and then keep its other settings too."""
    fields = msgspec.to_builtins(prompt)
    for template in ("choice", "open"):
        fields[template] = getattr(prompt, template).replace("{prompt}", getattr(base, template))
    if "{prompt}" in prompt.box:
        fields["box"] = base.box and prompt.box.replace("{prompt}", base.box)
    inherited = msgspec.to_builtins(base) if "{prompt}" in prompt.choice else {}
    return msgspec.convert(inherited | fields, Prompt)
