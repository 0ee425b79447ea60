"""An audit as a person reads it."""

from collections.abc import Mapping

from snellen.analysis.pairs import Change
from snellen.cli.comparison_text import some
from snellen.cli.output import say, say_paragraph, say_table
from snellen.cli.run_text import figure_of
from snellen.core.wording import count, number, span
from snellen.experiments.audit_findings import Audited, Findings, ModelFindings
from snellen.results.cautions import cluster_notes
from snellen.results.run import Run
from snellen.views.sentences import conclusions


def say_audit(audited: Audited, found: Findings, skipped: Mapping[str, str]) -> None:
    models = dict.fromkeys(run.head.model.id for _, run in audited)
    for model, each in zip(models, found.models, strict=True):
        own = [(variant, run) for variant, run in audited if run.head.model.id == model]
        base = own[0][1]
        say(f"{each.model} on {base.benchmark}, {count(base.counts['items'], 'item')}\n")
        say_table(
            ("factor", "variant", base.metric, "95% interval", "protocol", ""),
            [
                (
                    variant.factor * (n == 0 or variant.factor != own[n - 1][0].factor),
                    variant.name,
                    *figure_of(run),
                    run.protocol.id,
                    _not_answered(run),
                )
                for n, (variant, run) in enumerate(own)
            ],
            right="..rr",
        )
        say()
        _say_details(each, base)
    if baselines := found.baselines:
        chance = "" if baselines.chance is None else f"Chance is {number(baselines.chance)}. "
        say(
            f'{chance}Always answering "{baselines.commonest_answer}" '
            f"gives {number(baselines.commonest)}."
        )
    for note in cluster_notes(audited[0][1]):
        say_paragraph(note)
    for variant, why in skipped.items():
        say(f"Skipped {variant}: {why}")
    for paragraph in conclusions(found):
        say()
        say_paragraph(paragraph)


def _not_answered(run: Run) -> str:
    statuses = ("unreadable", "refused", "truncated", "failed", "pending")
    counts = ", ".join(f"{run.counts[each]} {each}" for each in statuses if run.counts[each])
    return counts if run.complete else f"incomplete: {counts}"


def _change(found: Change, sign: str = "") -> str:
    mark = "" if found.complete else " (incomplete)"
    return f"{number(found.difference, sign=sign)} {span(found.interval, sign=sign)}{mark}"


def _say_details(found: ModelFindings, base: Run) -> None:
    lines = {}
    if found.factors:
        lines["points spanned"] = ", ".join(f"{k} {number(v)}" for k, v in found.factors.items())
    if cost := found.format_cost:
        lines["format cost"] = _change(cost)
    gains = [f"{name} {_change(each.gain, '+')}" for name, each in found.blind.items() if each.gain]
    if gains:
        lines["gain from seeing"] = ", ".join(gains)
        lines["need no image"] = some(found.no_image_needed) + ", lucky guesses included" * bool(
            found.no_image_needed
        )
    if rotation := found.rotation:
        picked = ", ".join(f"{letter} {share:.0f}%" for letter, share in rotation.picked.items())
        lines["positions picked"] = picked or "none"
    lines["items that flip"] = some(found.flipped)
    lines["base run"] = base.id
    for title, text in lines.items():
        say(f"{title:<18}{text}")
    say()
