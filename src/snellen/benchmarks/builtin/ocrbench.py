"""OCRBench's scoring rule, which is registered as the scorer `contains`."""

from snellen.core.item import Case

_FORMULAS = ("Handwritten Mathematical Expression Recognition",)


def contains(answer: str, case: Case) -> float:
    """Score 1 if a gold text is part of the answer. In formulas, case counts and spaces don't."""

    def fold(text: str) -> str:
        text = text.strip().replace("\n", " ")
        return text.replace(" ", "") if case.item.groups.get("type") == _FORMULAS else text.lower()

    return float(any(fold(gold) in fold(answer) for gold in case.gold))
