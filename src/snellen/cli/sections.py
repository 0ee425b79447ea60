"""What is reported of some runs beyond their scores. Each section imports its work when asked."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from snellen.results.run import Run

SECTIONS = ("acuity", "grounding", "styles", "judge_passes", "team")
"""`NAME` is a key of the JSON, found by `analysis.NAME.NAME_of` and printed by `say_NAME`."""


def sections_of(run: Run) -> Iterator[tuple[str, Any]]:
    for name in SECTIONS:
        found = getattr(import_module(f"snellen.analysis.{name}"), f"{name}_of")(run)
        if found is not None:
            yield name, found


def say_sections(run: Run) -> None:
    for name, found in sections_of(run):
        getattr(import_module(f"snellen.cli.{name}_text"), f"say_{name}")(found)
