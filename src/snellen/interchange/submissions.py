"""Each benchmark's submission file, as its own evaluator or server reads it."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath
from typing import Any

from snellen.core.errors import InputError
from snellen.core.item import LETTERS
from snellen.core.result import MISSING, Result
from snellen.core.wording import count
from snellen.interchange.recorded import base_id
from snellen.interchange.spreadsheets import LONGEST_CELL, to_xlsx
from snellen.results.run import Run

log = logging.getLogger("snellen")

Content = str | bytes | dict[str, str]
"""A file's text or bytes, or a folder's files by name."""
Results = Sequence[Result]


def submission(run: Run) -> Content:
    if run.benchmark not in _WRITERS:
        raise InputError(
            f"{run.benchmark} has no submission file. These have: {', '.join(sorted(_WRITERS))}."
        )
    if missing := sum(run.counts[status] for status in MISSING):
        raise InputError(
            f"run {run.id} is incomplete: it has no reply for {count(missing, 'item')}, which a "
            "submission would count as wrong. Finish the run first."
        )
    protocol, results = run.protocol, run.results
    if protocol.circular:
        raise InputError(f"run {run.id} rotated the options: a submission needs no --circular")
    if protocol.limit or protocol.where or protocol.until_decided or protocol.skip_bad:
        log.warning("run %s may not have asked every item, and a server wants them all", run.id)
    if protocol.repeats > 1:
        log.warning("of each item's %d replies, the first is written", protocol.repeats)
    if guessed := sum(result.shown.guessed for result in results):
        log.warning("%s written as this protocol guessed at random", count(guessed, "answer"))
    write, unread_as = _WRITERS[run.benchmark]
    if unread := sum(not _answer(result) for result in results):
        log.warning("%s gave no answer: %s", count(unread, "reply", "replies"), unread_as)
    return write(results)


def _answer(result: Result) -> str:
    reading = result.shown.reading
    return (reading.answer if reading else None) or ""


def _reply(result: Result) -> str:
    """A ranking has no text, so its answer stands in."""
    call = result.shown.call
    return call.reply.text if call and call.reply and call.reply.text else _answer(result)


def _id(result: Result) -> str:
    return base_id(result.case.item.id)


def _numeric(id_: str) -> int | str:
    return int(id_) if id_.isascii() and id_.isdecimal() and len(id_) < 16 else id_


def _json(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"


def _mmmu(results: Results) -> str:
    return _json({_id(r): _answer(r) if r.case.item.options else _reply(r) for r in results})


def _mm_vet(results: Results) -> str:
    return _json({_id(result): _reply(result) for result in results})


def _seed_bench(results: Results) -> str:
    lines = ({"question_id": _id(result), "prediction": _answer(result)} for result in results)
    return "".join(json.dumps(line) + "\n" for line in lines)


def _answer_list(id_key: str) -> Callable[[Results], str]:
    return lambda results: _json(
        [{id_key: _numeric(_id(result)), "answer": _answer(result)} for result in results]
    )


def _sheet(results: Results) -> bytes:
    letters = LETTERS[: max(4, *(len(result.case.item.options) for result in results))]
    rows = []
    for result in results:
        item, reply = result.case.item, _reply(result)
        groups = {name: item.groups.get(name, (None,))[0] for name in ("category", "l2-category")}
        rows.append(
            {
                "index": _numeric(_id(result)),
                "question": item.question,
                "hint": item.slots.get("hint"),
                **dict.fromkeys(letters),
                **dict(zip(letters, item.options, strict=False)),
                **({"answer": result.case.gold[0]} if result.case.gold else {}),
                **groups,
                "split": "dev" if result.case.gold else "test",
                # Cut short, a reply would lose its conclusion.
                "prediction": reply if len(reply) < LONGEST_CELL else _answer(result),
            }
        )
    return to_xlsx(rows)


def _mme(results: Results) -> dict[str, str]:
    files: dict[str, str] = {}
    for result in sorted(results, key=lambda result: result.case.item.unit or ""):
        item = result.case.item
        category, _, picture = (item.unit or "").partition("/")
        if not category.isidentifier():
            raise InputError(f'item {item.id}: "{category}" is no category of MME')
        named = PureWindowsPath(item.images[0].name if item.images else "")
        cells = (
            named.name if named.stem == picture else f"{picture}.jpg",
            f"{item.question} Please answer yes or no.",
            "".join(result.case.gold).capitalize(),
            _reply(result),
        )
        line = "\t".join(" ".join(cell.replace("\t", " ").splitlines()) for cell in cells)
        files[f"{category}.txt"] = files.get(f"{category}.txt", "") + line + "\n"
    return files


_EMPTY = 'each is written as "", which counts as wrong'
_AS_IT_IS = "each is written as it is, for the benchmark's evaluator to read"
_SHEETS = ("mmbench", "mmbench-cn", "ccbench", "mmt-bench", "mmt-bench-mi")
_WRITERS: dict[str, tuple[Callable[[Results], Content], str]] = {
    "mmmu": (_mmmu, 'a choice is written as "", and an open reply as it is'),
    "mm-vet": (_mm_vet, _AS_IT_IS),
    "mme": (_mme, _AS_IT_IS),
    "textvqa": (_answer_list("question_id"), _EMPTY),
    "docvqa": (_answer_list("questionId"), _EMPTY),
    **dict.fromkeys(("seed-bench", "seed-bench-video"), (_seed_bench, _EMPTY)),
    **dict.fromkeys(_SHEETS, (_sheet, _AS_IT_IS)),
}
