"""BlindTest: simple drawings, with questions that name their own form of answer."""

import re
from collections.abc import Sequence

from snellen.core.result import Reading
from snellen.parsing.asked import Asked
from snellen.parsing.parser import text_parser
from snellen.parsing.shared import VERSION, read_visible

_COUNT = r"[*\s{]{0,6}([0-9]{1,3})[*\s}]{0,6}"
_PAIRS = (
    re.compile(rf"(?i)rows\**\s?[=:]{_COUNT}[,;\s*-]{{0,6}}(?:and )?columns\**\s?[=:]{_COUNT}"),
    re.compile(rf"(?i){_COUNT}rows[,\s*]{{1,6}}(?:and|by|x|×)?{_COUNT}columns"),
    re.compile(rf"[({{]{_COUNT}[,{{]{_COUNT}[)}}]"),
    re.compile(rf"\A{_COUNT},{_COUNT}\.?\Z"),
)
_NUMBERS = (re.compile(r"\{\s?([0-9]{1,3})\s?\\?\}"),)
_LETTERS = (re.compile(r"\{\s?([A-Za-z])\s?\\?\}"), re.compile(r"""["'‘“*]([A-Za-z])\.?["'’”*]"""))


def _read(reply: str, asked: Asked) -> Reading:
    """Take the last answer in the first form that occurs, or else what the shared parser finds."""
    if asked.kind in ("choice", "yes_no"):
        return read_visible(reply, asked)
    if "rows and columns" in asked.question:
        return _last(_PAIRS, reply) or Reading(None, "no-pair")
    forms = _NUMBERS if asked.kind == "number" else _LETTERS
    return _last(forms, reply) or read_visible(reply, asked)


def _last(forms: Sequence[re.Pattern[str]], reply: str) -> Reading | None:
    for form in forms:
        if found := list(form.finditer(reply)):
            return Reading(",".join(found[-1].groups()), "as-asked", found[-1].span())
    return None


PARSER = text_parser(_read, version=VERSION)  # It changes with the shared parser.
