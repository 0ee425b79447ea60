"""Reading a judge's verdict: a bare value, or one that comes with reasons. It never guesses.

A value counts only where it is given as the verdict. Those in quotations, conditions, ranges and
lists don't, and where the rest disagree there is no verdict, so the judge is asked again.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from snellen.core.item import LETTERS
from snellen.core.protocol import Rubric
from snellen.parsing.prose.regex import regex
from snellen.parsing.thinking import visible

NO_OPTION = "none"

_NUMBER = r"\d{1,6}(?:\.\d{1,20}|,\d\d?)?|\.\d{1,20}"
_AMOUNT = rf"[-−]?(?:{_NUMBER})(?: ?%| ?(?:/|out of) ?(?:{_NUMBER}))?(?![.,]?\d)(?: points?)?"
_WORDS = r"(?:not )?(?:right|wrong|correct|incorrect)"
_YES = ("right", "correct", "yes", "true", "1", "1.0", "not wrong", "not incorrect")
_NO = ("wrong", "incorrect", "no", "false", "0", "0.0", "not right", "not correct")
_GRADE = (
    "(?:(?:final|overall|total|correctness|agreement)_)?(?:score|grade|rating|verdict)"
    "|judge?ment|mark|correctness|agreement"
)

_MARKUP = regex(r"[*`$]|__|\\boxed|\\text\w*|^ *#+ |</\w+>|^```\w*|[\[\]{}]", re.MULTILINE)
_QUOTATION = regex(r"""(?:"(?:[^"\\]|\\.)*"|“[^”]*”|(?<!\w)'[^']*'(?!\w))( ?:)?""")
_SENTENCE_END = regex(r"(?<=[.!?])(?<!\d\.) +|(?<=\d\.) +(?=[A-Z])")
_LEAD_IN = r"(?:(?:so|thus|hence|therefore|overall|actually|correction|wait|no)\b[,:]? *){0,3}"
_WHOSE = r"(?:(?:the|my|final|overall|total|revised|corrected|correctness|agreement) ){0,3}"
_REVISED = regex(r"\b(?:final|overall|revised|corrected|correction|actually|wait)\b", re.I)
_CONCLUDING = regex(r"[,;] (?:so|thus|hence|therefore)\b")
_LEADS_ON = regex(r"(?:[:=]|\b(?:is|are|was|says|said))$")
_DOUBT = regex(
    r"\b(?:if|unless|would(?! (?:give|rate|award|assign|score|grade))|could|might|not|cannot|never"
    r"|maximum|minimum|highest|lowest|perfect|full|says?|said|claims?|asks?|demands?|states?"
    r"|writes?|wrote|contains?|includes?|ends?|adds?|shows?|own|example|format|form)\b|n't",
    re.I,
)
# What may follow a verdict: nothing, or a reason. No range, alternative, condition or noun.
_END = (
    r"""(?=["']? *(?:$|[.!;,|()\-–—:✅❌]|(?:because|since|as|for being)\b)"""
    r"|(?<=\.\d) (?-i:[A-Z][a-z]))"
)
_UNSETTLED = r"""["']?[ ,(]*(?:(?:[-–—/|]|to\b|or\b|and\b)? *(?:{0})(?:{1}| +if\b)|if\b|or\b)"""


class _Stated(NamedTuple):
    value: str
    rank: int
    """0 for a sentence that is the verdict, 1 for a line that opens with it, 2 within prose."""
    sentence: str


def read_verdict(
    text: str,
    rubric: Rubric,
    options: Sequence[str] = (),
    *,
    cut_off: bool = False,
    reply: str = "",
) -> float | str | None:
    """A number on the rubric's scale, an option's letter or `NO_OPTION`; None if it has none.

    `reply` is what was judged: a verdict that it holds, and the judge only repeats, is none.

    >>> read_verdict('It says "Score: 1", but names 2 of 5. Score: 4/10', Rubric(template=""))
    0.4
    """
    text = visible(text).text
    for letter, option in zip(LETTERS, options if rubric.verdict == "option" else (), strict=False):
        if re.fullmatch(rf"\(?{letter}[.:)] (?i:{re.escape(option)})\.?", text.strip()):
            return letter
    planted = {each.value for each in _statements(reply, rubric) if each.sentence != each.value}
    if planted:
        text = _without(reply, text)
    if cut_off:
        # The last word may be half of a number, or lack what would qualify it.
        text = text if text.endswith("\n") else re.sub(r"(?<!\S)\S*\Z", "…", text, count=1)
    found = [
        each
        for each in _statements(text, rubric)
        if each.rank < 2 or not (cut_off or each.value in planted)
    ]
    best = [each for each in found if each.rank == min(other.rank for other in found)]
    if len(best) > 1 and _REVISED.search(best[-1].sentence) and best[-1].value not in planted:
        best = best[-1:]
    values = {value_of(each.value, rubric, options) for each in best}
    if len(values) > 1 and planted:
        values = {value_of(e.value, rubric, options) for e in best if e.value not in planted}
    return values.pop() if len(values) == 1 else None


def value_of(text: str, rubric: Rubric, options: Sequence[str] = ()) -> float | str | None:
    """A value alone, such as `2/3`, `right` or `b`. None if the rubric has no such verdict."""
    text = text.strip().lower()
    if rubric.verdict == "option":
        letter = text.removeprefix("option ").strip("()").upper()
        if letter in tuple(LETTERS[: len(options)]):
            return letter
        return NO_OPTION if text == NO_OPTION else None
    if rubric.verdict == "right-or-wrong":
        return rubric.top if text in _YES else 0.0 if text in _NO else None
    if not re.fullmatch(_AMOUNT, text) or text[0] in "-−":
        return None
    number, *outof = (float(each.replace(",", ".")) for each in re.findall(_NUMBER, text))
    whole = 100.0 if "%" in text else outof[0] if outof else rubric.top
    if not 0 <= number <= whole or not whole:
        return None
    if rubric.verdict == "grade":
        return number if whole == rubric.top and number.is_integer() else None
    return round(number * (rubric.top / whole), 12)


def _without(reply: str, text: str) -> str:
    """Remove copies of the judged reply, unless it looks like a bare verdict."""
    if len(reply.split()) <= 2:
        return text
    for copy in (json.dumps(reply, ensure_ascii=False), reply):
        text = text.replace(copy, "...")
    return text


def _statements(text: str, rubric: Rubric) -> Iterator[_Stated]:
    names, named, bare, in_prose = _patterns(rubric)
    naming = rf"""["']?\b(?:{names})["']?(?: ?\([^()]{{0,30}}\))? *"""
    lines = list(_lines(text, naming))
    for at, line in enumerate(lines):
        if at and _LEADS_ON.search(lines[at - 1]) and re.fullmatch(bare, line, re.I):
            continue  # As in "The reference is:", and the value on the next line.
        sentences = _SENTENCE_END.split(line)
        for sentence in sentences:
            # A value alone on a line in mid-text may be a step of some working.
            at_edge = at in (0, len(lines) - 1)
            lone = re.fullmatch(rf"\(?({bare})\)?[.!]?", sentence, re.I)
            goes_on = sentence is not sentences[-1] or at < len(lines) - 1
            listed = goes_on and re.fullmatch(r"(?:[A-Z]|[1-9]\d*)[.)]", sentence)
            if lone and not listed and sentence in (sentences[0], sentences[-1]):
                yield _Stated(lone[1], 0 if at_edge and sentence == line else 1, lone[1])
            elif opening := _settled(rf"({bare})(?!\)|:|\. )", bare, sentence, at_start=True):
                if sentence is sentences[0] and not listed:
                    yield _Stated(opening[1], 1, opening[1])
            else:
                yield from _in_sentence(sentence, naming, named, in_prose)


def _in_sentence(sentence: str, naming: str, value: str, in_prose: str) -> Iterator[_Stated]:
    opening = rf"(?:[-•] |\d\d?[.)] )?{_LEAD_IN}{_WHOSE}{naming}"
    link = r"""(?:[:=|]|is\b:?|- )[ "']*"""
    if found := _settled(rf"{opening}(?:{link}| )({value})", value, sentence, at_start=True):
        yield _Stated(found[1], 0, sentence)
    elif found := _settled(rf"{naming}(?:{link}|of )({value})|{in_prose}", value, sentence):
        if not _DOUBT.search(_CONCLUDING.split(sentence[: found.start()])[-1]):
            yield _Stated(found[1] or found[2], 2, sentence)
    elif re.match(rf"{opening}[:=]", sentence, re.I) and len(sentence.split()) <= 3:
        yield _Stated("", 0, sentence)  # Such as "Score: N/A": no other number may replace it.


def _settled(
    pattern: str, value: str, sentence: str, *, at_start: bool = False
) -> re.Match[str] | None:
    whole = f"{'^' * at_start}(?:{pattern}){_END}(?!{_UNSETTLED.format(value, _END)})"
    found = list(re.finditer(whole, sentence, re.I))
    return found[0] if len({each.groups() for each in found}) == 1 else None


def _patterns(rubric: Rubric) -> tuple[str, str, str, str]:
    """The verdict's names, and its value: after a name, alone, and in prose (as a group)."""
    if rubric.verdict == "option":
        value = r"(?:option )?(?-i:\([A-Z]\)|[A-Z]\b)|none\b"
        chose = r"\b(?:chose|chooses|picks|picked|selects|selected|has chosen) "
        return "answer|choice|option|verdict|letter", value, value, f"{chose}({value})"
    if rubric.verdict == "right-or-wrong":
        value = rf"(?:{_WORDS}|yes|no|true|false|[01](?:\.0)?(?![.,]?\d))\b"
        bare = rf"{_WORDS}\b|(?:yes|no|true|false|[01](?:\.0)?)(?=[.!]?$)"
        subject = r"\b(?:reply|response|prediction|(?<=the )answer(?! is right)) is "
        return f"{_GRADE}|(?:is_)?correct(?!\\w| is)", value, bare, rf"{subject}({_WORDS})\b"
    giving = r"\b(?:I(?:'d| would| will)? (?:give|rate|award|assign|score|grade)|deserves|earns)"
    thing = r"(?: (?:it|this|the|reply|response|answer|description|an?|as)){0,4}"
    return _GRADE, _AMOUNT, _AMOUNT, f"{giving}{thing} ({_AMOUNT})"


def _lines(text: str, naming: str) -> Iterator[str]:
    """Split into lines without markup and quotations, with a line for each JSON field."""
    text = re.sub(r'(?:(?<=[{,])|^)\s*(?=(["\'])\w+\1 ?:)', "\n", text)
    text = re.sub(r"<(\w+)>\s*", r"\n\1: ", re.sub(r"```\w*", "", text))
    text = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", text.replace("：", ":")))
    text = re.sub(rf"(?im)^ ?({_WHOSE}{naming}):? ?\n\s*(?=\S+ ?$)", r"\1: ", text)
    for line in map(str.strip, text.splitlines()):
        if line[:1] == line[-1:] == '"' and line.count('"') == 2:
            line = line[1:-1]
        if line and not line.startswith(">"):
            field = re.fullmatch(rf"""{naming}: ?(["'])[^"']{{1,20}}\1,?""", line, re.I)
            # What a colon follows is the name of a field.
            unquoted = _QUOTATION.sub(lambda found: found[0] if found[1] else "…", line)
            yield line if field else unquoted.strip("| ")
