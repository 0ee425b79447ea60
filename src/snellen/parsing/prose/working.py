"""Separates a result from the reasoning before it, which may be cut off at any point."""

import re

from snellen.parsing.choices.options import Choices
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Span
from snellen.parsing.prose.stance import CONCLUSION, SHORT, deciding

_BREAKS_OFF = regex(
    r"(?:[,+=(:、\\∠∴∵^/-]|\b(?:the|an|of|to|and|or|is|are|be|we|that|which|with|by|as|so|then|has"
    r"|have|will|would|can|not|gets?|gives?)|[a-z] a|[故则即为是])$"
)
_STEP = regex(r"^ ?[0-9]{1,2}\.(?= |$)", re.M)
_CLOSED = regex(r"[.。!?][\"')\]}]{0,2}$")
_PLAN = regex(
    r"\W{0,6}(?:(?:now|next|first|then|so),? )?(?:let(?:'s| us| me)\b|(?:we|i) (?:\w{2,6} )?(?:need"
    r"|want|are (?:asked|given|told))\b|(?:step \w{1,2}: )?(?:consider|look at|find|calculate"
    r"|compute|check|try|count|draw|subtract|answer the)\b)"
    r"|\W{0,6}(?:let \w|the (?:question|problem) asks|(?:is|are|does) (?:it|the|this)\b|设|已知)",
    re.I,
)
_AIM = regex(r"\W{0,6}to (?:find|determine|decide|calculate|solve|get|see|answer)\b", re.I)
_GOES_ON = regex(
    r"\b(?:now|next|then|step \d|let(?:'s| us| me)|needs? to|substitut\w+|therefore|thus|hence"
    r"|so|we)\b|[=∴∵]",
    re.I,
)
_DESCRIBES = regex(
    r"\W{0,4}Th(?:e|is) (?:image|picture|figure|diagram) (?:shows|depicts|features|displays)\b"
)
_SINGLES_OUT = regex(
    r"\b(?:only|most|least|best|correct(?:ly)?|answer|likely|than|matches|the \w{2,12}est"
    r"|(?:clos|near|farth|furth|larg|small|tall|high|low|long|short)er)\b|最|应该"
)
_ASKS = regex(r"(?:\?|[是为于] ?\( {0,4}\))$")
_DEFINES = regex(r"An? [\w -]{1,30} (?:is an?|has)\b")


def breaks_off(text: str) -> bool:
    """Whether the reply ends on a word or sign that can't end a sentence, or an empty step."""
    whole = text.rstrip()
    steps = list(_STEP.finditer(whole))
    empty_step = len(steps) > 1 and steps[-1].end() == len(whole)
    return empty_step or bool(_BREAKS_OFF.search(whole, max(0, len(whole) - 10)))


def is_unfinished(text: str, spans: list[Span], options: Choices) -> bool:
    """Whether the reply stops in mid-sentence. Recorded replies seldom say that they were cut."""
    whole = text.rstrip()
    start, end = spans[-1]
    if breaks_off(text):
        return True
    if _CLOSED.search(text, start, end) or CONCLUSION.match(text, start, end):
        return False
    mentions = options.mentions(text, spans[-1])
    if (mentions and end - mentions[-1].span[1] <= 8) or re.search(r"\b[A-Z]\W{0,3}$", whole[-5:]):
        return False
    return any(_CLOSED.search(text, *span) for span in spans[-4:-1])


def is_plan(text: str, span: Span) -> bool:
    """Whether a sentence sets a task or repeats what was given: "Let's try (B)."."""
    aims = _AIM.match(text, *span) and re.search(r"\b(?:we|I)\b", text[slice(*span)])
    return bool(aims or _PLAN.match(text, *span))


def singles_out(text: str, span: Span) -> bool:
    """Whether a sentence sets one candidate above the rest, and is no mere remark on it."""
    return bool(CONCLUSION.match(text, *span) or _SINGLES_OUT.search(text, *span))


def describes(text: str, span: Span) -> bool:
    return bool(_DESCRIBES.match(text, *span))


def results(text: str, spans: list[Span], options: Choices) -> list[Span]:
    """The sentences that may hold the answer, the likeliest first."""
    found = [span for span in deciding(text, spans) if not is_plan(text, span)]
    if options.are_pictures:
        remarks = [s for s in found if describes(text, s) or _is_one_of_many(text, s, spans)]
        found = [span for span in found if span not in remarks or singles_out(text, span)]
    if options.are_values and any(is_plan(text, span) for span in spans[1:SHORT]):
        # A value that further work starts from is one that the question gave.
        found = [span for span in found if span != spans[0]]
    last = spans[-1]
    if options.are_values and _ASKS.search(text, *last):
        return []
    if not (is_unfinished(text, spans, options) or is_plan(text, last)):
        return found
    return [span for span in found if span != last and _is_final(text, span, spans, options)]


def _is_one_of_many(text: str, span: Span, spans: list[Span]) -> bool:
    """Whether a sentence is next to a parallel one: "Piece A is round. Piece B is square."."""
    at = spans.index(span)
    stem = re.match(r"[A-Za-z ]{3,20}? (?=[A-Z]\b)", text[slice(*span)])
    beside = spans[max(0, at - 1) : at] + spans[at + 1 : at + 2]
    alike = stem and any(text.startswith(stem[0], start) for start, _ in beside)
    return bool(alike)


def _is_final(text: str, span: Span, spans: list[Span], options: Choices) -> bool:
    """Whether what follows only explains this sentence, so that its loss changes nothing."""
    if _DEFINES.match(text, *span):
        return False
    following = [later for later in spans if later > span][:3]
    # "Figure A has three sides. Figure B has" only lists the candidates.
    opening = text[slice(*span)].split()[0]
    parallel = any(
        text.startswith(opening, start) and not text.startswith(text[start:end], span[0])
        for start, end in following
    )
    if options.are_values or options.are_pictures:
        return not (parallel or _GOES_ON.search(text, span[1]))
    return not any(is_plan(text, later) for later in following)
