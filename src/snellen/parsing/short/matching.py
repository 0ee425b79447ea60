"""Whether an answer that was read is the gold answer."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from snellen.parsing.prose.regex import regex
from snellen.parsing.shared import read
from snellen.parsing.short.numbers import DIGITS, SPELLED, from_words, plain_digits, quantity, value
from snellen.parsing.short.yes_no import canonical_yes_no

__all__ = ["canonical_yes_no", "guess_kind", "matches"]

_IDENTIFIER = regex(r"\s*0[0-9]")
_PIECE = regex(
    rf"(?P<code>[0-9]+(?:[.:/][0-9]+){{2,}}|[0-9]+[:/][0-9]+)|(?P<digits>{DIGITS})"
    rf"|(?P<spelled>{SPELLED})"
    r"|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+|(?<!\w)-(?=[0-9])|(?<=\w)[#-](?=\s|$)"
    r"|[^\s!-*,-/:;?\[-`{-~。、“”‘’«»《》「」【】…–—€£¥®™]"
)
_ARTICLES = ("a", "an", "the")


def matches(answer: str, gold: str, kind: str) -> bool:
    """Numbers match by value, text as a whole after folding. A part of the text never does.

    >>> matches("twelve", "12.0", "number"), matches("red or blue", "red", "text")
    (True, False)
    """
    if answer.strip().casefold() == gold.strip().casefold():
        return True
    if kind == "choice":
        return False
    if kind == "yes_no" and (meaning := canonical_yes_no(gold)):
        return canonical_yes_no(answer) == meaning
    given, wanted = quantity(answer), quantity(gold)
    if given and wanted and not (kind == "text" and _IDENTIFIER.match(gold)):
        units_agree = not (given[1] and wanted[1]) or _fold(given[1]) == _fold(wanted[1])
        return units_agree and _same_number(given[0], wanted[0])
    folded = _fold(answer)
    if folded and folded == _fold(gold):
        return True
    # A gold answer that is itself a sentence, "The answer is 5", is read as a reply would be.
    return answer == read(gold, "text").answer


def guess_kind(golds: Sequence[str]) -> str:
    """How to read replies to an item without options."""
    if golds and all(_is_yes_no(gold) for gold in golds):
        return "yes_no"
    return "number" if golds and all(_is_number(gold) for gold in golds) else "text"


def _is_yes_no(gold: str) -> bool:
    meaning = canonical_yes_no(gold)
    return meaning is not None and read(gold, "yes_no").answer == meaning


def _is_number(gold: str) -> bool:
    found = quantity(gold)
    if found is None or found[1] not in ("", "°") or _IDENTIFIER.match(gold):
        return False
    return read(gold, "number").answer == found[0]


def _same_number(given: str, wanted: str) -> bool:
    a, b = value(given), value(wanted)
    if a == b:
        return True
    if given.endswith("%") != wanted.endswith("%"):
        return a == b * 100 if given.endswith("%") else a * 100 == b
    if ("/" in given) == ("/" in wanted):
        return False
    # 1/3 has no exact decimal form, so it matches its rounding to two places or more.
    places = len((wanted if "/" in given else given).partition(".")[2])
    return places >= 2 and abs(a - b) <= Decimal(5).scaleb(-places - 1)


def _fold(text: str) -> list[str]:
    """Remove case, width, accents on Latin letters, punctuation and articles."""
    text = unicodedata.normalize("NFKD", text).casefold().replace("&", " and ")
    text = re.sub(r"[\u0300-\u036f'’]|(?<=\b[a-z])\.(?=[a-z]\b)", "", text)
    pieces = [_spelling(match) for match in _PIECE.finditer(text)]
    last = len(pieces) - 1
    # A final "a" is a name, as in "vitamin A".
    return [
        piece
        for n, piece in enumerate(pieces)
        if piece not in _ARTICLES or n == last or pieces[n + 1] in ("and", "or")
    ]


def _spelling(match: re.Match[str]) -> str:
    if match["digits"]:
        return plain_digits(match["digits"])
    return str(from_words(match["spelled"])) if match["spelled"] else match[0]
