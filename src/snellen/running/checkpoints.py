"""Expands a pattern such as `hf:out/checkpoint-*` into its checkpoints, in training order."""

import glob
import logging
import re
from pathlib import Path, PurePath

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.core.model import ModelSpec

_WILDCARD = re.compile(r"[*?\[]")
_NAMED_STEP = re.compile(r"(?:checkpoint|ckpt|steps?|iter|iteration)[-_=]?(\d+)", re.IGNORECASE)


class FoundCheckpoint(Struct, frozen=True):
    spec: ModelSpec
    path: str
    step: int | None


def find_checkpoints(spec: ModelSpec) -> list[FoundCheckpoint]:
    """Return what the pattern in the model's name or `adapter` matches. Empty if it has none."""
    adapter = str(spec.options.get("adapter", ""))
    if paths := _matches(spec.name):
        pattern, specs = spec.name, [replace(spec, name=path) for path in paths]
    else:
        pattern, paths = adapter, _matches(adapter)
        specs = [replace(spec, options=spec.options | {"adapter": path}) for path in paths]
    found = list(map(FoundCheckpoint, specs, paths, (_step(path, pattern) for path in paths)))
    if any(each.step is not None for each in found):
        for each in (each for each in found if each.step is None):
            logging.getLogger("snellen").warning(
                "%s has no step in its name, so it is on no curve", each.path
            )
    return sorted(found, key=lambda each: (each.step is None, each.step, each.path))


def _matches(pattern: str) -> list[str]:
    if not _WILDCARD.search(pattern) or Path(pattern).exists():
        return []
    paths = glob.glob(str(Path(pattern).expanduser()))  # noqa: PTH207 - it may be absolute.
    if not paths and "*" in pattern:
        raise InputError(f"no checkpoint matches {pattern}")
    # Beside checkpoints that are folders, files are logs or archives.
    return [path for path in paths if Path(path).is_dir()] or paths


def _step(path: str, pattern: str) -> int | None:
    """Read the step from the parts of the path that the pattern leaves open."""
    parts = zip(reversed(PurePath(path).parts), reversed(PurePath(pattern).parts), strict=False)
    varied = [part for part, wanted in parts if _WILDCARD.search(wanted)]
    for numbers in (_NAMED_STEP.findall, re.compile(r"\d+").findall):
        if found := next(filter(None, map(numbers, varied)), None):
            return int(found[-1])
    return None
