"""The check of a judge, as a person reads it."""

from snellen.cli.output import say, say_table
from snellen.core.wording import count, number, span
from snellen.experiments.judge_check import Agreement, Correction, JudgeCheck


def say_judge_check(check: JudgeCheck) -> None:
    say(f"The judge {check.judge}")
    say(f"  run {check.run}, protocol {check.protocol}")
    say(f"  {count(check.calls['made'], 'call')} made, {check.calls['reused']:,} reused")
    if check.itself:
        _say_agreement(check.itself, "an earlier verdict", "a later one")
    for each in filter(None, (check.second, check.person)):
        _say_agreement(each, "the judge", "the person" if each is check.person else "the second")
    if check.corrected:
        _say_correction(check.corrected)
    if not check.complete:
        say("\nIncomplete: items whose verdicts are missing are left out.")


def _say_agreement(found: Agreement, rows: str, columns: str) -> None:
    left_out = f" ({found.missing:,} more lack a verdict)" if found.missing else ""
    say(f"\nAgreement with {found.rater}, on {count(found.items, 'item')}{left_out}")
    if found.same is None:
        return
    if found.kappa is None:
        say("  kappa is undefined, since every verdict is the same")
    else:
        kind = "unweighted" if found.weights == "none" else f"{found.weights} weights"
        say(f"  kappa {number(found.kappa, 2)}  95% interval {span(found.interval, 2)}  ({kind})")
    line = f"  equal in {found.same:.0%} of pairs"
    if found.means:
        line += f"; means {number(found.means[0], 2)} and {number(found.means[1], 2)}"
    say(f"{line}; rows: {rows}, columns: {columns}")
    names = [value if isinstance(value, str) else f"{value:g}" for value in found.values]
    table = [(f"  {name}", *row) for name, row in zip(names, found.confusion, strict=True)]
    say_table(("", *names), table, right="." + "r" * len(names))


def _say_correction(found: Correction) -> None:
    digits = 1 if found.interval[1] > 3 else 3
    say(f"\nCorrected for the judge's bias, from {count(found.labels, 'label')}")
    say(
        f"  {found.metric} {number(found.value, digits)}  95% interval "
        f"{span(found.interval, digits)}  of {count(found.items, 'item')}; "
        f"as judged {number(found.judged, digits)}"
    )
    if not found.in_order:
        say("  This holds only if the labelled items were picked at random.")
