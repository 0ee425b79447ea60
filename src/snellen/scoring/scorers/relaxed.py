"""ChartQA's relaxed accuracy: a number may be 5% off, and text must be the same in any case."""

import re

from snellen.core.item import Case
from snellen.parsing.short.matching import matches

_TOLERANCE = 0.05
_LIST_OF_NUMBERS = re.compile(r"\[([-\d., ]+)\]")


def official(answer: str, case: Case) -> float:
    return float(any(_close(answer, gold) for gold in case.gold))


def or_match(answer: str, case: Case) -> float:
    """Also right is what `match` accepts, and `41%` for a gold 40 that has no sign."""
    return float(
        any(
            _close(answer, gold)
            or _close(answer.removesuffix("%"), gold)
            or matches(answer, gold, case.kind)
            for gold in case.gold
        )
    )


def any_listed(answer: str, case: Case) -> float:
    """VLMEvalKit takes a gold `[2014, 2016]` for alternatives."""
    lists = filter(None, map(_LIST_OF_NUMBERS.fullmatch, case.gold))
    members = [member.strip() for listed in lists for member in listed[1].split(",")]
    return float(any(_close(answer, gold) for gold in (*case.gold, *members)))


def _close(answer: str, gold: str) -> bool:
    given, wanted = _value(answer), _value(gold)
    if given is not None and wanted and abs(given - wanted) / abs(wanted) <= _TOLERANCE:
        return True
    return answer.lower() == gold.lower()


def _value(text: str) -> float | None:
    try:
        return float(text.rstrip("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None
