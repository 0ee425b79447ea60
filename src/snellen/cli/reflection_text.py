"""Reflections as a person reads them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from snellen.cli.output import say, say_table, shortened
from snellen.core.wording import count
from snellen.results.run import Run
from snellen.store.reflections import Reflection

if TYPE_CHECKING:
    from snellen.experiments.reflect import Reflected


def say_reflections(run: Run, reflections: Iterable[Reflection]) -> None:
    items = {item["id"]: item for item in run.items}
    rows = [
        (
            each.item,
            shortened(items[each.item]["answer"], 24),
            shortened(" | ".join(items[each.item]["gold"]), 24),
            each.sort or ("failed" if each.error else "-"),
            shortened(each.error or each.text, 160),
        )
        for each in reflections
    ]
    if rows:
        say()
        say_table(("id", "answer", "gold", "sort", "reflection"), rows)


def say_reflected(run: Run, found: "Reflected") -> None:
    calls = f"{count(found.calls['made'], 'call')} made, {found.calls['reused']:,} reused"
    say(f"{run.model} on {run.benchmark}, run {run.id}: {found.wrong:,} wrong, {calls}")
    say_reflections(run, found.reflections)
    if found.sorts:
        say("\n" + ", ".join(f"{sort} {times:,}" for sort, times in found.sorts.items()))
    if found.disputed:
        say(f"Disputed, and so perhaps labelled wrongly: {', '.join(found.disputed)}")
    if not found.complete:
        say("Incomplete: the same command again asks only for what is missing.")
