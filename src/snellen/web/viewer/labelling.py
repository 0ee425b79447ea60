"""A person's labels and flags. Nothing that a judge or a scorer said is ever read here."""

from pathlib import Path

from msgspec import Struct

from snellen.analysis.labelling import label_order, reply_hash, rubric_of
from snellen.analysis.stored_labels import stored_labels
from snellen.core.errors import InputError
from snellen.core.item import LETTERS, Case
from snellen.core.protocol import Rubric
from snellen.parsing.verdicts import NO_OPTION
from snellen.scoring.rubric import judged_text
from snellen.store.labels import add_label, read_labels
from snellen.web.item_view import Answer, Plain, Source, case_view, pictures_view
from snellen.web.viewer.run_cache import OpenRun, RunCache, store_flag


class LabelButton(Struct, frozen=True):
    key: str
    value: float | str
    text: str


def label_page(cache: RunCache, opened: OpenRun, at: int | None, source: Source) -> Plain:
    """Return the page for sample item `at` (from 1), or else for the first unlabelled one."""
    rubric, order = rubric_of(opened.run), label_order(opened.run)
    labels = stored_labels(cache.store, opened.run, lambda id_: cache.open(id_).run)
    given = [labels.given.get(result.case.item.id) for result in order]
    if at is None:
        at = [*given, None].index(None) + 1
    progress = {
        "run": opened.run.id,
        "benchmark": opened.run.benchmark,
        "at": at,
        "total": len(order),
        "labelled": len(given) - given.count(None),
        "outdated": labels.outdated,
        "judged": opened.run.protocol.judge is not None,
        "store_flag": store_flag(cache.store),
    }
    if not 1 <= at <= len(order):
        return progress
    result = order[at - 1]
    case = result.case
    return progress | {
        "item": {
            **case_view(case),
            "pictures": pictures_view([Answer(opened.head, result)], source),
        },
        "reply": judged_text(rubric, result.attempts[0]),
        "reply_hash": reply_hash(rubric, result),
        "label": given[at - 1],
        "flagged": case.item.id in flagged_items(cache.store, opened),
        "rubric": {"verdict": rubric.verdict, "top": rubric.top, "template": rubric.template},
        "choices": _choices(rubric, case),
    }


def set_label(
    store: Path, opened: OpenRun, item_id: str, label: float | str | None, seen: str = ""
) -> None:
    """`seen` is the hash of the reply that the page shows."""
    rubric, result = rubric_of(opened.run), opened.result(item_id)
    reply = reply_hash(rubric, result)
    if seen not in ("", reply):
        raise InputError("the run has a new reply to this item. Reload the page.")
    offered = [choice.value for choice in _choices(rubric, result.case)]
    between = (
        isinstance(label, float)
        and 0 <= label <= rubric.top
        and (rubric.verdict == "fraction" or (rubric.verdict == "grade" and label.is_integer()))
    )
    if not (label is None or between or label in offered):
        raise InputError(f"{label!r} isn't on the scale of the rubric {rubric.name}")
    known = read_labels(store, opened.run.id).get(item_id)
    add_label(store, opened.run.id, item_id, label, bool(known and known.flagged), reply)


def set_flag(store: Path, opened: OpenRun, item_id: str, flagged: bool) -> None:
    known = read_labels(store, opened.run.id).get(item_id)
    if flagged != bool(known and known.flagged):
        add_label(store, opened.run.id, item_id, known.label if known else None, flagged)


def flagged_items(store: Path, opened: OpenRun) -> set[str]:
    return {id_ for id_, label in read_labels(store, opened.run.id).items() if label.flagged}


def _choices(rubric: Rubric, case: Case) -> list[LabelButton]:
    match rubric.verdict:
        case "option":
            letters = LETTERS[: len(case.item.options)]
            options = [LabelButton(each.lower(), each, f"Option {each}") for each in letters]
            return [*options, LabelButton("0", NO_OPTION, "None of them")]
        case "grade":
            return [
                LabelButton(str(n), n, f"Grade {n}") for n in range(min(int(rubric.top), 9) + 1)
            ]
        case "right-or-wrong":
            return [LabelButton("1", 1, "Right"), LabelButton("0", 0, "Wrong")]
        case "fraction":
            half = LabelButton("h", rubric.top / 2, "Half right")
            return [LabelButton("1", rubric.top, "Right"), half, LabelButton("0", 0, "Wrong")]
