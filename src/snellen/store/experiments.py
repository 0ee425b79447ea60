"""Experiments: `experiments/ID.jsonl` holds one manifest, which names runs and their roles."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from snellen.core.hashing import digest
from snellen.store.atomic import replace_file
from snellen.store.lines import StoreError, decoder, read_lines, to_line


class Manifest(Struct, frozen=True):
    kind: str
    """`audit`, `shift` or `benchmarks`. Readers skip kinds that they don't know."""
    started: float
    roles: list[tuple[str, Any]]
    """Each run's id with its part in the experiment."""
    skipped: dict[str, str] = {}
    """The parts that have no run, with the reason."""
    suites: list[Any] = []


_manifests = decoder(Manifest)


def write_manifest(
    store: Path,
    kind: str,
    roles: Iterable[tuple[str, Any]],
    skipped: dict[str, str],
    suites: Iterable[Any] = (),
) -> None:
    """The same experiment again replaces its manifest."""
    plain_roles, plain_suites = msgspec.to_builtins([list(roles), list(suites)])
    manifest = Manifest(kind, time.time(), plain_roles, skipped, plain_suites)
    path = store / "experiments" / f"{digest([kind, plain_roles, plain_suites])[:12]}.jsonl"
    # Finished runs can be shown from a read-only store. Unfinished ones report the fault.
    with suppress(StoreError):
        replace_file(store, path, [to_line(manifest)])


def read_manifests(store: Path) -> list[Manifest]:
    """Return the store's manifests, the newest first."""
    warn = logging.getLogger("snellen").warning
    paths = (store / "experiments").glob("*.jsonl")
    found = (manifest for path in paths for manifest in read_lines(path, _manifests, warn))
    return sorted(found, key=lambda manifest: -manifest.started)
