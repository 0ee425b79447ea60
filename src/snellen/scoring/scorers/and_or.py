"""Gold answers in parts: `<AND>` joins parts that are all needed, and `<OR>` alternatives."""

import re
import unicodedata

from snellen.core.item import Case

_LETTER = r"[^\W\u3040-\u9fff]"
"""A letter or digit of a script that has spaces between its words."""


def and_or(answer: str, case: Case) -> float:
    """The share of the needed parts that the answer holds as whole words or numbers.

    It can't tell a claim from a mention, nor see a paraphrase.
    """
    text = _folded(answer)
    ways = (way.split("<AND>") for gold in case.gold for way in gold.split("<OR>"))
    return max(sum(_contains(text, _folded(part)) for part in parts) / len(parts) for parts in ways)


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return " ".join(re.sub(r"(?<=\d),(?=\d{3}\b)|[*`]", "", text).split()).rstrip(".")


def _contains(text: str, part: str) -> bool:
    """Match whole words and numbers only: 5 is not in 15, 5.5, 0.5, 5/4 or -5."""
    if not part:
        return False
    before = f"(?<!{_LETTER})" if re.match(f"-|{_LETTER}", part) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, part[-1]) else ""
    if part[0].isdigit():
        before += r"(?<!\d[./:])(?<!(?<!\w)-)"
    if part[-1].isdigit():
        after = r"(?:\.0+|(?<=\.\d)0)?(?![./:]?\d)"
    return re.search(before + re.escape(part) + after, text) is not None
