"""Scores by style, and style shifts, as a person reads them."""

from typing import TYPE_CHECKING

from snellen.analysis.styles import Styles, StyleScore
from snellen.cli.output import say, say_paragraph, say_table
from snellen.core.wording import count, number, p_value, span
from snellen.results.cautions import cluster_notes, scored_of
from snellen.results.run import Run

if TYPE_CHECKING:
    from snellen.analysis.pairs import Change
    from snellen.experiments.shift_findings import Drops, ModelDrops, StyleDrop, StyleOrder


def say_styles(found: Styles) -> None:
    """A judged run's styles are in the table of groups already."""
    if found.by_rule:
        say("\n  No judge has graded the open answers. By rule, which is stricter:")
        rows = [(f"  {each.style}", *_score(each), each.items) for each in found.styles]
        say_table(("", found.metric, "95% interval", "items"), rows, right=".rrr")
    if refused := [each.style for each in found.styles if each.refused]:
        say(f"  Refused: {', '.join(refused)}. In the means, refused items count as wrong.")


def say_common(found: Styles, common: Run) -> None:
    say(
        f"\nThe drop from {common.model} on {common.benchmark} (run {common.id}, protocol "
        f"{common.protocol.id}, {scored_of(common)}{'' if common.complete else ', incomplete'}). "
        "It is unpaired: the questions differ as well as the style."
    )
    say_table(
        ("style", found.metric, "95% interval", "drop", "95% interval", "items"),
        [
            (each.style, *_score(each), number(each.drop), span(each.drop_interval), each.items)
            for each in found.styles
        ],
        right=".rrrrr",
    )


def say_drops(found: "Drops", base: Run, spe: bool) -> None:
    for position, each in enumerate(found.models):
        items = count(base.counts["items"], "item")
        say("\n" * bool(position) + f"{each.model} on {base.benchmark}, {items}\n")
        _say_model(each, base, spe)
    say(f"\nThe originals' protocol is {base.protocol.id}. p is corrected for the styles.")
    for note in cluster_notes(base):
        say_paragraph(note)
    if found.orders:
        say()
        first, *others = found.orders
        rows = [(each.style, each.verdict, _order(each)) for each in others]
        say_table(("style", "order", "best first"), [(first.style, "", _order(first)), *rows])


def _order(found: "StyleOrder") -> str:
    return ", ".join(f"{m} (incomplete)" if m in found.incomplete else m for m in found.models)


def _say_model(found: "ModelDrops", base: Run, spe: bool) -> None:
    digits = base.protocol.metrics[0].digits
    columns = {
        "style": [each.style for each in found.styles],
        base.metric: [_score(each, digits)[0] for each in found.styles],
        "95% interval": [span(each.interval, digits) for each in found.styles],
        "drop": [_change(each.drop, digits) for each in found.styles],
        "p": ["-" if e.p_corrected is None else p_value(e.p_corrected) for e in found.styles],
    }
    if lost := max(len(each.unanswerable) for each in found.styles):
        title = f"drop without {count(lost, 'colour item')}"
        columns[title] = [_change(each.drop_answerable, digits) for each in found.styles]
    if spe:
        columns["with SPE"] = [number(each.spe_value, digits) for each in found.styles]
        columns["gain"] = [_change(each.spe_gain, digits) for each in found.styles]
    if not all(each.complete for each in found.styles):
        columns["scored"] = [f"{each.scored:,}" for each in found.styles]
    columns["run"] = [each.run for each in found.styles]
    right = ".".ljust(len(columns), "r")
    say_table(list(columns), zip(*columns.values(), strict=True), right=right)


def _score(each: "StyleScore | StyleDrop", digits: int = 1) -> tuple[str, str]:
    value = "refused" if each.refused else number(each.value, digits)
    return value if each.complete else f"{value} (incomplete)", span(each.interval, digits)


def _change(found: "Change | None", digits: int) -> str:
    if found is None:
        return "-"
    mark = "" if found.complete else " (incomplete)"
    return f"{number(found.difference, digits)} {span(found.interval, digits)}{mark}"
