"""Whether a reply asserts what it mentions, or denies, supposes or only names it."""

import re

from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Span, lead_in

SHORT = 3
"""Sentences. A reply this short is an answer throughout; a longer one is mostly reasoning."""

CORRECTION = regex(
    r"\b(?:wait|actually|correction|on second thought|i was wrong|i meant?|my mistake|oops"
    r"|reconsider\w*|re-?check\w*|scratch that|double-check\w*|look(?:ing)? again|on closer"
    r"|(?:that|this)(?:'s| is| was) (?:wrong|a mistake)"
    r"|i (?:missed|miscounted|misread|overlooked|made an? (?:mistake|error)))\b|等等|不对|更正",
    re.I,
)
CONCLUSION = regex(
    r"[\W\d]{0,8}(?:therefore|thus|hence|so\b|in conclusion|conclusion|in summary|overall|finally"
    r"|consequently|as a result|this means|based on (?:this|these|the above|\w{2,3} analysis)"
    r"|所以|因此|综上|故)|∴",
    re.I,
)
CLOSING_REMARK = regex(r"\W{0,4}(?:i hope|hope th|let me know|please|note\b|feel free)", re.I)
_PREMISE = regex(
    r"\W{0,4}(?:(?:since|given|if|let|because|as|to|we know|we are)\b|已知|因为|设)|∵", re.I
)
_UNSURE = regex(
    r"\b(?:whether|unless|suppose|supposing|assume|maybe|perhaps|might think|format|e\.g|if"
    r"|first thought|not sure|(?:don't|do not) think)\b(?:(?!then|so )[^,]){0,45}$"
    r"|\b(?:wrong|incorrect|another(?: \w{2,12})?|(?:second|next)(?:[ -]best)?)[ -]$"
    r"|\b(?:for example|for instance|e\.g\.),? [^,]{0,30}[\"']\w{0,3} ?$"
    r"|\bif\b.{0,80}(?= the $)(?<=were|was,)|(?:如果|假设|若)[^,]{0,6}$|不$",
    re.I,
)
_CONDITION = regex(
    r"\bif\b(?! (?:we|you|i)\b)(?!.*\b(?:so|therefore|thus)\b)|如果"
    r"|\b(?:such as|e\.g\.|for example|in the form(?:at)?)[,: ]{1,5}\\boxed\{$",
    re.I,
)
_DENIED_BEFORE = regex(
    r"(?:\b(?:not|never|neither|nor|no|than|unlike|instead of|except|eliminates?|rules? out|cannot"
    r"|compared (?:to|with)|no sign of|at (?:least|most)|twice|half of)|n't)[ \"'({]{1,5}"
    r"(?:(?:be|an?|any|the|to|in|on|of|option|choice|choose|show|see|contain|depict)"
    r"[ \"'(]{1,4}){0,3}$"
    r"|(?:不是|不选|并非|排除|而非|不会|没有)(?:选项)?\W{0,2}$",
    re.I,
)
_DENIED_AFTER = regex(
    r"(?:[), 、和]{1,4}(?:and |or )?\(?(?-i:[A-Z])\b){0,5}[ )\"':,-]{0,6}"
    r"(?:(?:is|are|does|do|can|would|was|has|have) ?(?:not|n't)|can't"
    r"|(?:is|are|seems) (?:also |clearly )?"
    r"(?:incorrect|wrong|false|unlikely|too|ruled out|eliminated)|can be (?:ruled out|eliminated)"
    r"|incorrect\b|wrong\b|(?:选?项)?(?:[错錯]|不正[确確]|不符合|不[对對]))",
    re.I,
)
_LISTED = regex(r"(?:\(|^[ *-]{0,6})([A-Za-z])[).:、]", re.M)
_JOINED = regex(
    r"(?<![A-Za-z0-9])[A-Z](?:\)?(?:,? (?:and|or)|[、和或]) {0,2}(?:option |选项)?\(?"
    r"|\), \(|, [A-Z], )$"
)


def is_unsure(text: str, position: int) -> bool:
    """Whether the text here is hypothetical: "if the answer is B"."""
    return bool(_UNSURE.search(lead_in(text, position)))


def is_conditional(text: str, position: int) -> bool:
    """Whether the text here is an example or conditional: "if it flies, it is D"."""
    return bool(_CONDITION.search(lead_in(text, position)))


def is_rejected(text: str, span: Span) -> bool:
    """Whether the mention here is denied: "not B", "B and C are wrong"."""
    return bool(_DENIED_BEFORE.search(lead_in(text, span[0])) or _DENIED_AFTER.match(text, span[1]))


def is_joined(text: str, position: int) -> bool:
    """Whether the label here ends a list: the B of "A or B"."""
    return bool(_JOINED.search(lead_in(text, position)))


def closing_list(text: str, spans: list[Span]) -> int | None:
    """Return where a list of the labels begins, if the reply ends in it without a conclusion."""
    marks = list(_LISTED.finditer(text))
    if not marks or "\n" in text[marks[-1].end() : spans[-1][1]]:
        return None
    first = len(marks) - 1
    while first and _follows(text, marks[first - 1], marks[first]):
        first -= 1
    is_list = len(marks) - first >= 3 and not CONCLUSION.match(text, *spans[-1])
    return marks[first].start() if is_list else None


def _follows(text: str, earlier: re.Match[str], later: re.Match[str]) -> bool:
    gap = text[earlier.end() : later.start()]
    return ord(later[1]) == ord(earlier[1]) + 1 and (len(gap) <= 30 or "\n" in gap[-8:])


def deciding(text: str, spans: list[Span]) -> list[Span]:
    """The sentences in which a reply gives its result, the likeliest first."""
    concluding = [span for span in spans[-SHORT:] if CONCLUSION.match(text, *span)][-1:]
    opening = [] if _PREMISE.match(text, *spans[0]) and len(spans) > 1 else spans[:1]
    closing = [] if text[spans[-1][1] - 1] in ",+-=(:" else spans[-1:]
    ends = opening + closing if len(spans) <= 2 * SHORT else closing + opening
    return [span for span in dict.fromkeys(concluding + ends) if text[span[1] - 1] != "?"]
