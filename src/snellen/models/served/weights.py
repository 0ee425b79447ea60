"""Which weights a server is to load, found without downloading them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.files import file_digest
from snellen.core.hashing import digest
from snellen.core.model import ModelSpec
from snellen.models.hf import fetch_weights
from snellen.models.hf.checkpoint import Checkpoint


class Weights(Struct, frozen=True, kw_only=True):
    identity: dict[str, Any]
    sees: bool = True
    fetch: Callable[[], dict[str, Path]]
    """Downloads them if need be. Returns the main path under "model", and others by their flags."""


def find_checkpoint(name: str, revision: str, flags: dict[str, Any]) -> Weights:
    """A transformers checkpoint. Snellen downloads it, so the server needs no token or proxy."""
    checkpoint = Checkpoint.find(name, revision)

    def fetch() -> dict[str, Path]:
        if checkpoint.commit:
            fetch_weights(ModelSpec("hf", name, {"revision": checkpoint.commit}))
        checkpoint.check_unchanged()
        return {"model": checkpoint.folder}

    return Weights(identity=checkpoint.identity, sees=checkpoint.sees, fetch=fetch)


def content_of(path: str | Path) -> str | None:
    """A hash of a file, or of the files in a folder. None if `path` names neither."""
    text = os.path.expanduser(path)  # noqa: PTH111  (`Path` raises on text that is no path.)
    try:
        if os.path.isfile(text):  # noqa: PTH113
            return file_digest(Path(text))
        if os.path.isdir(text):  # noqa: PTH112
            files = filter(Path.is_file, Path(text).iterdir())
            return digest({file.name: file_digest(file) for file in files})
    except OSError as error:
        raise InputError(f"{text} can't be read: {error.strerror}") from None
    return None
