"""A plain rule for short answers, for where a judge is lacking."""

import re

from snellen.core.item import Case


def same_words(answer: str, case: Case) -> float:
    """The words of a gold answer in their order, whatever the case and punctuation."""
    if case.kind == "choice":
        return float(answer in case.gold)
    return float(any(_words(answer) == _words(gold) != [] for gold in case.gold))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
