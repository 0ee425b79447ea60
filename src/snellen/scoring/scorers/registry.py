"""Scorers by name: an answer and its case become a score from 0 to 1, or several named ones."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from snellen.core.errors import unknown_name
from snellen.core.item import Case
from snellen.parsing.short.matching import matches
from snellen.scoring.boxes import box_scores
from snellen.scoring.scorers import mmmu, page_text, relaxed, vqa
from snellen.scoring.scorers.and_or import and_or
from snellen.scoring.scorers.words import same_words

Score = Callable[[str, Case], float | dict[str, float]]


class Scorer(Struct, frozen=True):
    score: Score
    version: int = 1
    """Goes up whenever the scorer could score some answer differently."""


def match(answer: str, case: Case) -> float:
    if case.kind == "choice":
        return float(answer in case.gold)
    return float(any(matches(answer, gold, case.kind) for gold in case.gold))


def exact(answer: str, case: Case) -> float:
    """The gold text itself, in any case, with full stops after it at most."""
    return float(answer.lower().rstrip(".") in (gold.lower().rstrip(".") for gold in case.gold))


def verbatim(answer: str, case: Case) -> float:
    """The gold text itself, in any case."""
    return float(answer.lower() in (gold.lower() for gold in case.gold))


def rounded(answer: str, case: Case) -> float:
    """As `match`, once a number is rounded to the item's `decimal_places`, if it has any."""
    with suppress(KeyError, ValueError):
        answer = f"{float(answer):.{int(case.item.slots['decimal_places'])}f}"
    return match(answer, case)


SCORERS = {
    "match": Scorer(match),
    "exact": Scorer(exact),
    "verbatim": Scorer(verbatim),
    "same-words": Scorer(same_words),
    "rounded": Scorer(rounded),
    "box": Scorer(box_scores),
    "and-or": Scorer(and_or),
    "anls": Scorer(page_text.anls),
    "anls-or-match": Scorer(page_text.anls_or_match),
    "contains": Scorer(page_text.contains),
    "mmmu": Scorer(mmmu.official),
    "mmmu-vlmevalkit": Scorer(mmmu.as_option),
    "two-places": Scorer(mmmu.two_places),
    "relaxed": Scorer(relaxed.official),
    "relaxed-or-match": Scorer(relaxed.or_match),
    "relaxed-vlmevalkit": Scorer(relaxed.any_listed),
    "vqa": Scorer(vqa.evalai),
    "vqa-vlmevalkit": Scorer(vqa.vlmevalkit),
}


def find_scorer(name: str) -> tuple[str, Score]:
    """`match` or `match@1` gives today's `match@N`, and the function."""
    name = name.partition("@")[0]
    if name not in SCORERS:
        raise unknown_name("scorer", name, SCORERS)
    return f"{name}@{SCORERS[name].version}", SCORERS[name].score
