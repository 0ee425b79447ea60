"""Numbers as people and models write them: 1,200, -.5, 50%, \\frac{1}{2}, twenty-one, 十二."""

import re
from collections.abc import Iterator
from decimal import Decimal

from msgspec import Struct

from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Span, prepare

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    " fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_CHINESE = {char: n for n, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_CHINESE_SCALES = {"十": 10, "百": 100, "千": 1000}

_WORD = "(?:{})".format("|".join(sorted(WORDS, key=len, reverse=True)))
_SCALE = "(?:{})".format("|".join(_SCALES))
SPELLED = (
    rf"\b(?:(?:{'|'.join(_TENS.split())})[ -](?={_WORD}\b))?{_WORD}\b"
    rf"(?: {_SCALE}\b(?:(?: and)? {_WORD}\b(?:[ -]{_WORD}\b)?)?){{0,4}}"
)
DIGITS = (
    r"(?:[0-9]{1,3}(?:(?:,|\{,\})[0-9]{3}){1,9}(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+"
)
_NUMBER = regex(
    r"(?P<minus>(?<![\w)])-[ €£¥]?|\b(?:minus|negative) )?(?:"
    r"(?:(?P<whole>(?<![0-9])[0-9]{1,9}) ?(?=\\[dt]?frac| [0-9]{1,3}/[0-9]))?"
    r"(?:\\[dt]?frac ?\{ ?(?P<top>-?[0-9]{1,15}) ?\} ?\{ ?(?P<bottom>[0-9]{1,15}) ?\}"
    r"| ?(?P<over>(?<![0-9.])[0-9]{1,15}) ?/ ?(?P<under>[0-9]{1,15})(?![0-9]|\.[0-9]))"
    rf"|(?<![A-Za-z_0-9])(?P<digits>{DIGITS})"
    r"(?:(?:e| ?(?:[x×*]|\\times|\\cdot) ?10 ?\^ ?\{?)(?P<power>[-+]?[0-9]{1,2})(?![0-9])\}?)?"
    rf"|(?P<words>{SPELLED})|(?P<chinese>(?<![第唯统])[零一二两三四五六七八九十百千]{{1,9}}"
    r"(?=[个只条张辆人本次种位件座。]|$))"
    r")(?P<percent> ?\\?%| per ?cent\b)?",
    re.I,
)
_IN_FORMULA_BEFORE = regex(r"(?:[√^_/]|sqrt|\}(?=\{)|frac|[0-9][:.]|[0-9] ?[+×*])[ {(-]{0,3}$")
_IN_FORMULA_AFTER = regex(r" ?(?:[√π]|\\(?:sqrt|pi)|sqrt|[+×*/] ?[0-9]|\^ ?\{?[0-9])|[:.][0-9]")
_UNIT = regex(
    r"(?:[kcmµμn]?(?:m|g|l|s)|(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))s?|in"
    r"|inch(?:es)?"
    r"|ft|feet|foot|yards?|miles?|mph|km/h|m/s|lbs?|pounds?|oz|ounces?|tons?|k?[nwjv]|k?hz|k?pa"
    r"|°[cf]?|\^ ?\{?\\circ\}?|degrees?|dollars?|euros?|cents?|usd|[€£¥]|(?:square )?units?|h|min"
    r"|(?:second|minute|hour|day|week|month|year)s?(?: old)?|[个只条张辆人本次元米度岁年]|厘米)"
    r"(?:[²³]|\^\{?[23]\}?)?",
    re.I,
)
_MOST_DIGITS = 60


class Number(Struct, frozen=True):
    plain: str
    """Such as "-1200.5", "1/3" or "50%"."""
    span: Span
    spelled: bool


def numbers(text: str, span: Span) -> Iterator[Number]:
    """The numbers that stand alone: not the parts of 2√3, x^2, 3:45 or 1.5.2."""
    for match in _NUMBER.finditer(text, *span):
        start, end = match.span()
        start += match[0].startswith(" ")
        in_formula = _IN_FORMULA_BEFORE.search(
            text[max(span[0], start - 8) : start]
        ) or _IN_FORMULA_AFTER.match(text, end, span[1])
        plain = None if in_formula or end - start > _MOST_DIGITS else _plain(match)
        if plain and len(plain) <= _MOST_DIGITS:
            yield Number(plain, (start, end), spelled=bool(match["words"] or match["chinese"]))


def quantity(text: str) -> tuple[str, str] | None:
    """The plain number and the unit, if the text is no more than that: "$1,200", "12 cm"."""
    if len(text) > 2 * _MOST_DIGITS:
        return None
    text = prepare(text).text.strip().rstrip(".。").lstrip("+€£¥ ").rstrip()
    number = next(numbers(text, (0, len(text))), None)
    if number is None or text[: number.span[0]].strip("{\\ "):
        return None
    unit = text[number.span[1] :].strip("{}~ ")
    return (number.plain, unit) if not unit or _UNIT.fullmatch(unit) else None


def value(plain: str) -> Decimal:
    """Return a plain number's value. A percent sign is ignored."""
    top, _, bottom = plain.removesuffix("%").partition("/")
    return Decimal(top) / Decimal(bottom) if bottom else Decimal(top)


def plain_digits(digits: str) -> str:
    whole, _, decimals = digits.replace("{,}", "").replace(",", "").partition(".")
    return f"{whole or 0}.{decimals.rstrip('0')}".removesuffix(".")


def from_words(words: str) -> int:
    total = group = 0
    for word in re.split("[ -]", words.casefold()):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += WORDS.get(word, 0)
    return total + group


def _from_chinese(chars: str) -> int:
    total = digit = 0
    for char in chars:
        if char in _CHINESE_SCALES:
            total, digit = total + (digit or 1) * _CHINESE_SCALES[char], 0
        else:
            digit = 10 * digit + _CHINESE[char]
    return total + digit


def _plain(match: re.Match[str]) -> str | None:
    if match["power"]:
        size = plain_digits(f"{Decimal(plain_digits(match['digits']) + 'e' + match['power']):f}")
    elif match["digits"]:
        size = plain_digits(match["digits"])
    elif match["words"]:
        size = str(from_words(match["words"]))
    elif match["chinese"]:
        size = str(_from_chinese(match["chinese"]))
    elif bottom := int(match["bottom"] or match["under"]):
        size = f"{int(match['whole'] or 0) * bottom + int(match['top'] or match['over'])}/{bottom}"
    else:
        return None
    signed = ("-" + size).removeprefix("--") if match["minus"] else size
    return signed + ("%" if match["percent"] else "")
