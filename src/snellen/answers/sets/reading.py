"""Finds a list of options or of tags in a reply."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from snellen.core.item import LETTERS

_STATEMENT = re.compile(
    r"(?:\b(?:answers?|(?:correct|right|applicable) (?:options?|choices?|ones)|tags|labels)"
    r"[* \"]*(?:(?:is|are)\b[* ]*:?|:)|答案[是为]?[:：]?)[*\s]*",
    re.IGNORECASE,
)
_BOXED = re.compile(r"\\boxed\{(?:\\text\{)?([^{}]*)\}")
_JSON_LIST = re.compile(r"\[[^\[\]]*\]")
_NONE = re.compile(
    r"\W*(?:\[\s*\]|none(?: of (?:them|these|the \w+))?(?: appl(?:y|ies)| (?:is|are) \w+)?"
    r"|nothing|no tags)\W*",
    re.IGNORECASE,
)
_EXCLUSION = re.compile(r"(?:,? (?:but|and) |, | \()not\b[^.\n]*", re.IGNORECASE)
_DOUBT = re.compile(
    r"\b(?:not|no|nor|neither|except|incorrect|wrong|false|absent|missing|without|or|while"
    r"|whereas|but|however)\b|n['’]t\b|[不没错]",
    re.IGNORECASE,
)
_HEADING = re.compile(r"[^\w\n]*[A-Z][.):][^\n,]{2,}")
"""One option with its text, which may only open a discussion of each."""
_FILLERS = frozenset({"and", "both", "only", "option", "options", "a", "an", "the", "和", "与"})
_SENTENCE_OPENER = re.compile(r"[AI] (?!and\b|is\b|are\b)[a-z]|I['’]")
_BULLET = re.compile(r"^\s*(?:[-*•#]|\d+[.)](?=\s))\s*|^\s*and\s+", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"\A(?:[^:\n,]{0,80}:\s|(?:(?:the|this) (?:image|picture|photo) (?:shows|contains|has)"
    r"|i (?:can )?see|there (?:is|are)) )",
    re.IGNORECASE,
)


def read_letters(text: str, options: tuple[str, ...]) -> list[str] | None:
    """Return the letters of the chosen options, or None if the reply isn't clear about them.

    >>> read_letters("The answers are (A) and dog, but not B.", ("cat", "cow", "dog"))
    ['A', 'C']
    """
    stated = _stated(text)
    if stated is not None:
        parts = [stated.partition("\n\n")[0], stated.partition("\n")[0]]
    else:
        lines = text.strip().split("\n")
        first, last = text.strip().partition("\n\n")[0], text.strip().rpartition("\n\n")[2]
        openings = [first, *(line for line in lines[:1] if "," in line)]
        parts = [text, *(each for each in (last, *openings) if not _HEADING.fullmatch(each))]
        if lines[0].rstrip(" *").endswith(":") and not _DOUBT.search(lines[0]):
            parts.insert(1, "\n".join(lines[1:]).strip().partition("\n\n")[0])
    for part in parts:
        letters, other_words = _scan(_EXCLUSION.sub("", part), options)
        if letters and not other_words:
            return letters
        if _NONE.fullmatch(part):
            return []
    prose = _EXCLUSION.sub("", text if stated is None else parts[0])
    first_sentence = re.split(r"(?<=[.。])\s|,? (?:because|since|as) ", prose, maxsplit=1)[0]
    letters, other_words = _scan(first_sentence, options)
    if letters and not other_words and (stated is not None or len(letters) > 1):
        return letters
    letters, other_words = _scan(prose, options)
    return letters if letters and not _DOUBT.search(" ".join(other_words)) else None


def _scan(text: str, options: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Return the options that the text names by letter or by text, and its other words."""
    valid = set(LETTERS[: len(options)])
    by_text = {option.casefold(): letter for letter, option in zip(LETTERS, options, strict=False)}
    tokens = list(_tokens(options).finditer(text))
    words = [token[0] for token in tokens if token[0] not in ("and", "And")]
    all_letters = all(word.upper() in valid for word in words)
    letters, others = set(), []
    for token in tokens:
        word = token[0].upper() if all_letters and len(token[0]) == 1 else token[0]
        opens = _SENTENCE_OPENER.match(text, token.start()) and not all_letters
        if word in valid and not opens:
            letters.add(word)
        elif token["option"] and word.casefold() in by_text:
            letters.add(by_text[word.casefold()])
        elif valid.issuperset(word) and len(set(word)) == len(word) > 1:
            letters.update(word)
        elif word.casefold() not in _FILLERS:
            others.append(word)
    return sorted(letters), others


@lru_cache(maxsize=256)
def _tokens(options: tuple[str, ...]) -> re.Pattern[str]:
    texts = "|".join(map(re.escape, sorted(filter(None, options), key=len, reverse=True)))
    word = r"[^\W_\u3040-\u9fff]"
    return re.compile(
        rf"(?<!{word})(?P<option>{texts})(?!{word})|{word}+(?:['’]t)?|\w", re.IGNORECASE
    )


def read_tags(text: str) -> list[str] | None:
    """Return the members of a JSON list, or of a list with commas or bullets."""
    for listed in reversed(_JSON_LIST.findall(text)):
        with suppress(ValueError):
            members = json.loads(listed, parse_int=str, parse_float=str)
            if all(isinstance(member, str) for member in members):
                return list(_cleaned(members))
    stated = _stated(text)
    listed = _LEAD_IN.sub("", text.strip()) if stated is None else stated
    listed = listed.strip().partition("\n\n")[0]
    if _NONE.fullmatch(listed):
        return []
    return list(_cleaned(split_tags(listed))) or None


def split_tags(text: str) -> list[str]:
    """Split at commas and the like, but not inside a number such as 1,000."""
    return re.split(r"[;|\n，、；]|(?<!\d),|,(?!\d{3}\b)", text)


def _cleaned(tags: Sequence[str]) -> Iterator[str]:
    for tag in tags:
        tag = _BULLET.sub("", tag) if not re.match(r"\s*-\d", tag) else tag
        if tag := " ".join(tag.strip(" \t\r\"'`*[]。").removesuffix(".").split()):
            yield tag.encode(errors="replace").decode()


def _stated(text: str) -> str | None:
    """Return what follows the last statement of the answer, if there is one."""
    if boxed := _BOXED.findall(text):
        return str(boxed[-1])
    statements = [
        found
        for found in _STATEMENT.finditer(text)
        if not _DOUBT.search(
            " ".join(text[max(0, found.start() - 12) : found.start()].split()[-1:])
        )
    ]
    return text[statements[-1].end() :] if statements else None
