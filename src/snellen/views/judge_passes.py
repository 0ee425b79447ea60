"""The view of the spread between a judge's passes."""

from snellen.analysis.judge_passes import JudgePasses, judge_passes_of
from snellen.core.blocks import Group, Section, View
from snellen.core.wording import count, number


def _view(found: JudgePasses) -> View:
    values = ", ".join(number(value, 2) for value in found.values)
    spread = (
        f"standard deviation {number(found.spread, 2)}; "
        f"the verdicts differ on {count(found.varying, 'item')}"
    )
    yield Group("", ["", f"{found.metric} in each of the judge's passes: {values}", spread])


SECTION = Section("judge_passes", judge_passes_of, _view)
