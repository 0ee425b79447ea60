"""Finds the sections that apply to a run, such as eyechart's acuity."""

from collections.abc import Iterator
from typing import Any

from snellen.core.blocks import Section
from snellen.results.run import Run
from snellen.views import acuity, grounding, judge_passes, styles, team


def sections_of(run: Run) -> Iterator[tuple[Section[Any], Any]]:
    """Yield each section with its result for the run."""
    for module in (acuity, grounding, styles, judge_passes, team):
        if (found := module.SECTION.compute(run)) is not None:
            yield module.SECTION, found
