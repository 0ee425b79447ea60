"""Reduces a short text to the tokens that carry its meaning, so that spellings can be compared."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from snellen.parsing.prose.regex import regex
from snellen.parsing.short.characters import standardised
from snellen.parsing.short.numbers import DIGITS, ORDINALS, SPELLED, from_words, plain_digits

Tokens = tuple[str, ...]

_LATEX = {
    "sqrt": "√",
    "times": "*",
    "cdot": "*",
    "div": "/",
    "pm": "±",
    "infty": "∞",
    "in": "∈",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "approx": "≈",
    "lt": "<",
    "gt": ">",
    "to": "→",
    "rightarrow": "→",
    "int": "∫",
    "partial": "∂",
    "lambda": "λ",
    "Lambda": "Λ",
}
_SIGNS = {
    "×": "*",
    "·": "*",
    "⋅": "*",
    "÷": "/",
    "⁄": "/",
    "−": "-",
    "–": "-",
    "<=": "≤",
    ">=": "≥",
    "--": "-",
    "!=": "≠",
    "->": "→",
    "sqrt": "√",
    "&": " and ",
    "%": " percent ",
    "**": "",
    "′": "'",
}
_SIGN = regex("|".join(map(re.escape, _SIGNS)))
_MARKUP = regex(
    r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf|cal)|operatorname|boxed|left|right|q?quad)(?![a-z])"
    r"|\\[()\[\],;! ]|</?(?:b|i|em|strong|sub)>|</sup>|[®™]"
)
_FRACTION = regex(r"\\[dt]?frac ?\{((?:[^{}]|\{[^{}]*\})*)\} ?\{((?:[^{}]|\{[^{}]*\})*)\}")
_OPTIONAL_MARKS = ("LATIN", "GREEK", "ARABIC", "HEBREW")
"""Scripts in which a word stays the same without its accents or vowel points."""
_POLITE_ENDING = regex(r"(?<=.)(?:입니다|이에요|예요|です|である|ครับ|ค่ะ)\W*$")
_RANGE = regex(r"(?:\b(?:from )?(\d[\d.]{0,40}) to|\bbetween (\d[\d.]*) and) (?=\d)")
_GROUPED_CODE = regex(r"(?<!\d)\d{2,}(?:-\d{2,}){2,}|\b\d{3}-\d{4}\b")
_ARTICLE = regex(
    r"(?:^\W*An?|(?<![\w-])an?|\b(?i:the)) +(?!(?i:and|or|to|major|minor)\b)(?=[^\W\d_]{2})"
)
_TOKEN = regex(
    rf"(?P<code>[0-9]+(?:[.:/][0-9]+){{2,}}|[0-9]+:[0-9]+)|(?P<digits>{DIGITS})"
    rf"(?P<ordinal>(?:st|nd|rd|th)\b)?|(?P<spelled>{SPELLED})|[\u4e00-\u9fff]"
    r"|[^\W\d_\u4e00-\u9fff]+|\S"
)
_MONTHS = "january february march april june july august september october november december"
_SAME_WORDS = {
    **{month[:3]: month for month in _MONTHS.split()},
    **{word: f"{n}th" for n, word in enumerate(ORDINALS, start=1)},
    **{
        stem + ending: stem + "e"
        for stem in ("increas", "decreas")
        for ending in ("es", "ed", "ing")
    },
    "sept": "september",
    "grey": "gray",
}
_OPERATORS = frozenset("+-*/^=<>≤≥≠±√")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


@lru_cache(maxsize=4096)
def tokens(text: str, articles: bool = False) -> Tokens:
    """Drop case, width, optional accents, articles and punctuation, but no sign or operator.

    >>> tokens("The Café!"), tokens("y = -2x²")
    (('cafe',), ('y', '=', '-', '2', 'x', '^', '2'))
    """
    text = _without_accents(_as_plain_text(text))
    text = re.sub(r"(?<=\b[A-Z])-(?=\d)", " ", text if articles else _ARTICLE.sub(" ", text))
    text = re.sub(r"(?<=\w)['’](?=\w)|(?<=\b[a-z])\.(?=[a-z]\b)", "", text.casefold())
    text = _GROUPED_CODE.sub(lambda code: code[0].replace("-", " "), _POLITE_ENDING.sub("", text))
    text = _RANGE.sub(lambda ends: f"{ends[1] or ends[2]}-", text)
    found = list(_TOKEN.finditer(text))
    kept = [_spelling(match) for at, match in enumerate(found) if _counts(found, at)]
    return tuple(token for token in _without_idle_brackets(kept) if token != "and")


def _as_plain_text(text: str) -> str:
    """Write LaTeX and raised characters as one would type them: `\\frac{π}{2}` as (π)/(2)."""
    text = _MARKUP.sub(" ", standardised(text).replace("<sup>", "^"))
    text = re.sub(r"\^ ?(?:\\circ|\{\\circ\})", "°", text)
    for _ in range(2):
        text = _FRACTION.sub(r"(\1)/(\2)", text)
    text = re.sub(r"\\([A-Za-z]+)", _command, text)
    if not text.isascii():
        runs = ((raised, "".join(run)) for raised, run in groupby(text, _is_raised))
        text = "".join(f"^({run})" if raised else run for raised, run in runs)
    return _SIGN.sub(lambda sign: _SIGNS[sign[0]], unicodedata.normalize("NFKC", text))


def _is_raised(char: str) -> bool:
    return unicodedata.name(char, "").startswith("SUPERSCRIPT")


def _command(match: re.Match[str]) -> str:
    name = match[1].removeprefix("var")
    with suppress(KeyError):
        return _LATEX.get(name) or unicodedata.lookup(f"GREEK SMALL LETTER {name}")
    return f" {name} "


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    kept, optional = [], False
    for char in unicodedata.normalize("NFD", text):
        category = unicodedata.category(char)
        if category[0] != "M":
            optional = unicodedata.name(char, "").startswith(_OPTIONAL_MARKS)
        elif optional:
            continue
        if category != "Cf" and char not in "\u0640\ufe0f":  # Elongation and emoji style.
            kept.append(char)
    return unicodedata.normalize("NFC", "".join(kept))


def _is_operand(token: str) -> bool:
    is_letter = len(token) == 1 and token.isalpha() and token < "\u0400"
    return is_letter or token[-1:].isdigit() or (token != "" and token in "()[]{}√∞")


def _counts(found: list[re.Match[str]], at: int) -> bool:
    """Whether a token has a meaning. Punctuation has one only where it is a sign or an operator."""
    match = found[at]
    token, text = match[0], match.string
    category = unicodedata.category(token[0])
    if len(token) > 1 or token in "()[]{}‰" or category[0] not in "PS":
        return True
    if category[0] == "S":
        return category != "Sc" and token not in "`~|"
    before = found[at - 1][0] if at else ""
    after = found[at + 1][0] if at + 1 < len(found) else ""
    joins_left = text[max(0, match.start() - 1) : match.start()].strip() != ""
    joins_right = text[match.end() : match.end() + 1].strip() != ""
    if token in "-*/" and _is_operand(before) and (_is_operand(after) or after == "-"):
        return True
    if token == "-" and (before in _OPERATORS or (joins_right and not before[-1:].isalnum())):
        return True
    if token == "-" and joins_right and not joins_left:
        return _is_operand(after)
    if token in "-#":
        return joins_left and not joins_right and before[-1].isalnum()
    return token == "!" and joins_left and before[-1].isdigit()


def _spelling(match: re.Match[str]) -> str:
    if match["digits"]:
        return plain_digits(match["digits"]) + ("th" if match["ordinal"] else "")
    if match["spelled"]:
        return str(from_words(match["spelled"]))
    return _SAME_WORDS.get(match[0], match[0])


def _without_idle_brackets(found: list[str]) -> list[str]:
    """Keep brackets only where they change a formula: in (a+b)/c and 1/(2x), but not in (b)."""
    opened: list[int] = []
    kept = ["" if token in "()[]{}" else token for token in found]
    for end, token in enumerate(found):
        if token in _CLOSING:
            opened.append(end)
        elif token in _CLOSING.values() and opened and end - (start := opened.pop()) < 100:
            inside = [each for each in kept[start + 1 : end] if each]
            before, after = "".join(found[max(0, start - 1) : start]), found[end + 1 : end + 2]
            is_sum = bool({"+", "-"} & set(inside[1:])) and len(found) > end - start + 1
            is_bound = before in ("/", "^", "√") or after == ["^"]
            if is_sum or (is_bound and len([each for each in inside if each != "-"]) > 1):
                kept[start], kept[end] = "(", ")"
    return [token for token in kept if token]


def joined(found: Tokens) -> str:
    """Return the tokens as one text, in which only numbers are kept apart: Wi-Fi is WiFi."""
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", " ".join(found))


def contains(whole: Tokens, part: Tokens) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(whole)} "
