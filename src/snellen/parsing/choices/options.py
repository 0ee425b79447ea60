"""Finds options by their text or value, however either side spells it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice, pairwise
from typing import NamedTuple

from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Span, prepare
from snellen.parsing.short.numbers import DIGITS, SPELLED, from_words, plain_digits, quantity, value

_TOKEN = regex(
    rf"(?P<digits>{DIGITS})|(?P<spelled>{SPELLED})|\\[dt]?frac ?(?P<pair>[0-9]{{2}})"
    r"|\^ ?\{? ?\\circ|\\?[a-zà-öø-ÿа-яё]+(?:'t)?|\} ?\{|(?<![a-z]{2})-(?![a-z]{3}| {2})"
    r"|(?<=[0-9]) ?: ?(?=[0-9])|[^\W_]|[√+/^=<>≤≥≈%°×∞]",
    re.I,
)
_SAME = {
    "}{": "/", "sqrt": "√", "pi": "π", "times": "×", "^\\circ": "°", "^{\\circ": "°", "circ": "°",
    "degree": "°", "度": "°", "percent": "%", "approx": "≈", "le": "≤", "leq": "≤", "ge": "≥",
    "geq": "≥", "infty": "∞", "alpha": "α", "beta": "β", "theta": "θ", "omega": "ω", "mu": "μ",
    "grey": "gray", "cannot": "can't", "²": "^ 2", "³": "^ 3", "centimeter": "cm", "meter": "m",
    "厘米": "cm", "米": "m", "feet": "ft", "inche": "in", "inch": "in", "½": "1 / 2",
}  # fmt: skip
_IGNORED = frozenset({"frac", "dfrac", "tfrac", "cdot", "boxed", "the", "an", "overline"})
_JOINS = frozenset("√π+/^×:-")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a and are as at be been by can do doe for from ha have in is it its of on or s than that"
        " their there they thi to wa were which will with would image picture both all",
    )
)
_PICTURE = regex(r"<image[ _]?\d{1,4}>|(?:[A-Za-z]{1,9} )?\(?[A-Za-z]\)?|")
_PART_BEFORE = regex(
    r"(?:\b(?:step|figure|fig\.?|table|row|column|layer|equation) |[∠_]\{?|[0-9] |[①-⑩][、,]?)$",
    re.I,
)
_PART_AFTER = regex(r"[xyarnD](?![a-z])|-[a-z]{3}| [0-9]+/|[、,]?[①-⑩]")
_PRONOUN = regex(r"(?<=the )[a-z]|(?<=no )one|one of\b", re.I)
_UNITS = frozenset({"mm", "cm", "m", "km", "ft", "g", "kg", "°", "%"})
_NEGATIONS = frozenset(
    {"not", "never", "neither", "nor", "can't", "no", "non", "without", "不", "非"}
)


class Token(NamedTuple):
    word: str
    start: int
    end: int


class Mention(NamedTuple):
    option: int
    span: Span


def tokens(text: str, span: Span) -> list[Token]:
    """Words, numbers and signs, in one spelling: `\\frac{1}{2}` and "1/2" give the same."""
    return list(_each_token(text, span))


def _each_token(text: str, span: Span) -> Iterator[Token]:
    for match in _TOKEN.finditer(text, *span):
        for word in _spelling(match).split():
            yield Token(word, *match.span())


def _spelling(match: re.Match[str]) -> str:
    if match["digits"]:
        return plain_digits(match["digits"])
    if match["spelled"]:
        return str(from_words(match["spelled"]))
    if match["pair"]:
        return " / ".join(match["pair"])
    word = match[0].lower().replace(" ", "").removeprefix("\\")
    if len(word) > 3 and word not in _SAME and not word.endswith("ss"):
        word = word.removesuffix("s")
    return "" if word in _IGNORED else _SAME.get(word, word)


def words(text: str, span: Span) -> tuple[str, ...]:
    return tuple(token.word for token in tokens(text, span))


def _without_article(phrase: tuple[str, ...]) -> tuple[str, ...]:
    article = len(phrase) > 1 and phrase[0] == "a" and phrase[1] not in ("and", "or")
    return phrase[1:] if article and len(phrase[1]) > 2 else phrase


class Choices:
    """One item's options, tokenised for searching."""

    def __init__(self, options: Sequence[str]) -> None:
        self.texts = [prepare(option).text.strip() for option in options]
        self.phrases = [_without_article(words(text, (0, len(text)))) for text in self.texts]
        self._forms = [(n, phrase) for n, phrase in enumerate(self.phrases) if phrase]
        bare = [(n, short) for n, phrase in self._forms if (short := _without_unit(phrase))]
        # "x = 5" may be given as "5".
        bare += [
            (n, phrase[2:]) for n, phrase in self._forms if phrase[1:2] == ("=",) and phrase[2:]
        ]
        self._add(bare)
        valued = sum(_is_value(phrase) for _, phrase in self._forms)
        self.are_pictures = all(_PICTURE.fullmatch(text) for text in self.texts)
        self.are_values = valued > len(self._forms) / 3
        self._add([(n, other) for n, form in self._forms if (other := _other_notation(form))])

    def _add(self, forms: list[tuple[int, tuple[str, ...]]]) -> None:
        """Accepts each further way to write an option that no other option shares."""
        counts = Counter(form for _, form in forms + self._forms)
        self._forms += [(n, form) for n, form in forms if counts[form] == 1]

    def __len__(self) -> int:
        return len(self.texts)

    def exactly(self, text: str, span: Span) -> int | None:
        """Return the option whose text equals the span."""
        said = text[span[0] : span[1]].strip()
        if len(said) > 200 + 4 * max(map(len, self.texts)):
            return None
        for fold in (str.strip, str.casefold):
            same = [n for n, option in enumerate(self.texts) if fold(option) == fold(said)]
            if same and said:
                return same[0]
        phrase = _without_article(words(text, span))
        same = [
            n for n, form in self._forms if form == phrase or _joined(form) == _joined(phrase) != ""
        ]
        if not same and self.are_values and (amount := _amount(said)):
            same = [n for n, option in enumerate(self.texts) if _amount(option) == amount]
        return same[0] if len({self.texts[n].lower() for n in same}) == 1 else None

    def end_of(self, option: int, text: str, span: Span) -> int | None:
        """Return where the option's text ends, if the span begins with it."""
        longest = max((len(form) for n, form in self._forms if n == option), default=0)
        found = list(islice(_each_token(text, span), longest + 1))
        for skip in (0, 1) if found and found[0].word == "a" else (0,):
            for n, form in self._forms:
                if n == option and tuple(t.word for t in found[skip : skip + len(form)]) == form:
                    return found[skip + len(form) - 1].end
        return None

    def mentions(self, text: str, span: Span) -> list[Mention]:
        """Return the mentions in order. The longest match wins: "dark red" over "red"."""
        found = tokens(text, span)
        hits = sorted(self._hits(text, found), key=lambda hit: (hit[0], -hit[1]))
        mentions, reach = [], (0, 0)
        for first, last, option in hits:
            if last > reach[1] or (first, last) == reach:
                mentions.append(Mention(option, (found[first].start, found[last - 1].end)))
                reach = (first, last)
        return mentions

    def _hits(self, text: str, found: list[Token]) -> Iterator[tuple[int, int, int]]:
        said = tuple(token.word for token in found)
        for option, form in self._forms:
            if self.phrases.index(self.phrases[option]) != option and not self.are_values:
                continue
            for first in (n for n, word in enumerate(said) if word == form[0]):
                last = first + len(form)
                if said[first:last] == form and self._stands_alone(
                    option, text, found, first, last
                ):
                    yield first, last, option

    def _stands_alone(self, option: int, text: str, at: list[Token], first: int, last: int) -> bool:
        word, start, end = at[first]
        if last - first == 1 and len(word) == 1 and word.isascii() and word.isalpha():
            # Case and place tell a name from the article "a" and the pronoun "I".
            following = at[last].word if last < len(at) else "is"
            is_name = word not in "ai" or following == "is" or (first > 0 and text[start] == "A")
            in_formula = "/" in (text[start - 1 : start], text[end : end + 1])
            return is_name and not in_formula and text[start:end] in self.texts[option]
        if last - first == 1 and word in _FILLER and self.texts[option].isupper():
            return text[start:end].isupper()
        if not _is_value(self.phrases[option]):
            return True
        before = at[first - 1] if first else Token("", -1, -1)
        after = at[last] if last < len(at) else Token("", -1, -1)
        if _is_part(text, (start, at[last - 1].end)):
            return False
        units = _UNITS.intersection(self.phrases[option])
        if units and after.word in _UNITS - units:
            return False
        glued = before.end == start and before.word.isalnum() and before.word < "\u4e00"
        dash = before.word == "-" and before.end < start and first == 1
        return not glued and (dash or before.word not in _JOINS) and after.word not in _JOINS

    def paraphrased(self, text: str, span: Span, brief: bool = True) -> int | None:
        """Return the option whose unique words are clearly the most present in the span.

        Half of its words suffice only in a `brief` reply, since a long one has them by chance.
        """
        said = words(text, span)
        stems = [_stems(phrase) for phrase in self.phrases]
        counts = Counter(word for option in stems for word in option)
        own = [{word for word in option if counts[word] == 1} for option in stems]
        present = _stems(said)
        shares = [len(option & present) / len(option) if option else 0 for option in own]
        best = max(range(len(self)), key=shares.__getitem__)
        runner_up = max(shares[:best] + shares[best + 1 :], default=0)
        whole = len(stems[best] & present) / max(1, len(stems[best]))
        negated = bool(_NEGATIONS & set(said)) != bool(_NEGATIONS & set(self.phrases[best]))
        enough = whole > 0.5 or (brief and whole == 0.5) or (present and present <= stems[best])
        leads = shares[best] >= 0.5 and runner_up <= shares[best] / 2
        lacks_number = any(word[0].isdigit() for word in stems[best] - present)
        return best if leads and enough and not (negated or lacks_number) else None


def _is_part(text: str, span: Span) -> bool:
    """Whether a number belongs to a name or a larger value: "step 2", "the two", "2x", "2 1/2"."""
    start, end = span
    return bool(
        _PART_BEFORE.search(text, max(0, start - 10), start)
        or _PART_AFTER.match(text, end)
        or _PRONOUN.match(text, start)
    )


def _other_notation(form: tuple[str, ...]) -> tuple[str, ...]:
    """Convert 1.5 to 3/2, or the reverse. Empty for other values."""
    said = re.fullmatch(
        r"(- )?([0-9]{1,9}(?:\.[0-9]{1,6}| / [1-9][0-9]{0,5}))((?: \D+)?)", " ".join(form)
    )
    if not said:
        return ()
    size = Fraction(said[2].replace(" ", ""))
    other = f"{size.numerator} / {size.denominator}"
    if "/" in said[2]:
        other = f"{Decimal(size.numerator) / size.denominator:f}"
    return tuple(f"{said[1] or ''}{other}{said[3]}".split())


def _joined(phrase: tuple[str, ...]) -> str:
    """Join the words, so that "gold fish" equals "goldfish"."""
    closed = "".join(phrase)
    return closed if closed.isalpha() else ""


def _stems(phrase: tuple[str, ...]) -> set[str]:
    """Word stems, and pairs of characters for Chinese."""
    stems = {
        re.sub("(?:ing|ed|e|ly)$", "", word)
        for word in phrase
        if word not in _FILLER and word.isascii() and (len(word) > 1 or word.isdigit())
    }
    pairs = pairwise(phrase)
    return stems | {a + b for a, b in pairs if min(a, b) >= "\u4e00"}


def _is_value(phrase: tuple[str, ...]) -> bool:
    has_number = any(word[0].isdigit() or word in "√π" for word in phrase)
    named = bool(phrase) and len(phrase[0]) > 2 and phrase[0].isalpha()
    return has_number and not named and sum(len(w) > 3 and w.isalpha() for w in phrase) <= 2


def _without_unit(phrase: tuple[str, ...]) -> tuple[str, ...]:
    """("49", "cm", "^", "2") gives ("49",). Empty if there is no unit."""
    unit = next((n for n, w in enumerate(phrase) if w in "°%" or (w.isalpha() and w != "π")), 0)
    rest = phrase[unit:-2] if phrase[-2:-1] == ("^",) else phrase[unit:]
    if not unit or phrase[unit - 1] in _JOINS - {"π"} or rest[:1] in (("x",), ("a",), ("r",)):
        return ()
    is_unit = len(rest) <= 3 and not any(word[0].isdigit() for word in rest)
    return phrase[:unit] if is_unit and _is_value(phrase[:unit]) else ()


def _amount(text: str) -> tuple[object, bool] | None:
    """The value of a number without a unit."""
    found = quantity(text)
    return (value(found[0]), found[0].endswith("%")) if found and not found[1] else None
