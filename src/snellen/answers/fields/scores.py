"""One reply's marks and scores."""

import json
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from snellen.answers.fields.marking import Mark, Place, marks
from snellen.answers.fields.reading import parse_object
from snellen.core.item import Case

FIELD = "field."
RULES_SLOT = "field_rules"


def rules_of(case: Case) -> dict[str, str]:
    return dict(json.loads(case.item.slots.get(RULES_SLOT, "{}")))


def marks_of(answer: str | None, case: Case) -> list[Mark]:
    """Return the marks against the accepted object that fits best. No answer earns nothing."""
    given, place = parse_object(answer or "{}"), Place(rules_of(case))
    against = (list(marks(given, parse_object(gold), place)) for gold in case.gold)
    found = max(against, key=_share_right)
    if answer is None:
        return [Mark(mark.fields, mark.place, "missing", None, mark.gold) for mark in found]
    return found


def scores_of(found: Sequence[Mark]) -> dict[str, float]:
    by_field = defaultdict(list)
    for mark in found:
        for name in mark.fields if mark.counts else ():
            by_field[name].append(mark)
    filled = [mark for mark in found if mark.gold]
    given = [mark for mark in found if mark.answer]
    return {
        "score": _share_right(found),
        "exact": float(all(mark.outcome == "right" for mark in found)),
        "missing": sum(mark.outcome == "missing" for mark in filled) / max(1, len(filled)),
        "invented": sum(mark.outcome == "invented" for mark in given) / max(1, len(given)),
        **{FIELD + name: _share_right(each) for name, each in by_field.items()},
    }


def _share_right(found: Sequence[Mark]) -> float:
    return fmean([mark.outcome == "right" for mark in found if mark.counts] or [0.0])
