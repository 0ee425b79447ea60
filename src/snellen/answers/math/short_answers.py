"""Compares a short answer as a formula, where its gold answer is in LaTeX."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from snellen.answers.math.checker import INSTALL, checker_version
from snellen.answers.math.equality import formula_scores
from snellen.answers.math.kind import formula_in
from snellen.answers.math.latex import is_latex
from snellen.answers.math.reading import MAX_FORMULA
from snellen.core.item import Case
from snellen.core.protocol import Protocol
from snellen.core.registry import Name
from snellen.core.result import Attempt


def checker_for(cases: Sequence[Case], protocol: Protocol) -> tuple[str, ...]:
    """Name math-verify for the protocol's id, if the cases can use it and it is installed."""
    usual = (Name.parse(protocol.parser).base, Name.parse(protocol.scorer).base)
    first = next(filter(_formulas, cases), None) if usual == ("shared", "match") else None
    if first and not checker_version():
        logging.getLogger("snellen").warning(
            "answers in LaTeX, such as that of item %s, are compared as text. To compare them as "
            "formulas, under another protocol id, run %s",
            first.item.id,
            INSTALL,
        )
    return (checker_version(),) if first and checker_version() else ()


def as_formula(attempt: Attempt, case: Case, protocol: Protocol) -> Attempt:
    """Return the attempt marked right if its reply gives a formula that equals the gold answer."""
    named = any(Name.parse(each).base == "math-verify" for each in protocol.kinds)
    reply = attempt.call and attempt.call.reply
    if not (named and reply and (golds := _formulas(case))) or attempt.status == "refused":
        return attempt
    reading = formula_in(reply, case)
    if reading.answer is None or not formula_scores(reading.answer, golds, protocol)["score"]:
        return attempt
    return replace(attempt, status="answered", reading=reading, scores={"score": 1.0})


def _formulas(case: Case) -> list[str]:
    return [gold for gold in case.gold if len(gold) <= MAX_FORMULA and is_latex(gold)]
