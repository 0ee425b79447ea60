"""Reads a short free answer: what the reply states as its answer, or else the whole reply."""

from snellen.core.result import Reading
from snellen.parsing.prose.refusals import declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, Span, line_end, sentence_end, trim
from snellen.parsing.prose.statements import Statement, meant_statements

_JSON_STRING = regex(r'"((?:[^"\\\n]|\\.){1,600})" {0,3}(?:[,}.]|$)')
_REASON = regex(r",? (?:because|since)\b|, (?:as|which)\b| {0,3}\}$")
_QUOTED = regex(
    r"[^\"\n]{0,200}?(?:\b(?:says?|reads?|is|are|was|spells?|shows?|called|titled|named|written"
    r"|word)"
    r"|写着|[是为])[:, ]{0,4}\"([^\"\n]{1,200})\"[^\"]{0,400}"
)
_BOLD = regex(
    r"[^*\n]{0,200}\b(?:is|are|was|says|reads)(?: an?| the)? \*\*([^*\n]{1,100})\*\*[^*]{0,400}"
)
_NAMED = regex(
    r"(?:The (?:\w{1,20} )?(?:name|colou?r|brand|title|word|text|time|number|value|label|year|date"
    r"|author|letter|shape|price|category|capital|type|language)\b[^.\n]{0,100}? (?:is|was)"
    r"|(?:The [^.\n]{1,60}?|It) (?:says|reads)|It(?: is|'s)|This is|That is|They are):? "
    r"(?!not\b)([^\n\"]{1,60}?)\."
)
_ALTERNATIVE = regex(r"\W{0,4}or\b")
_LATEX_TEXT = regex(r"\\(?:text|textbf|mathrm)\{([^{}]+)\}")
_WRAPPERS = " \n*`"


def read_text(reply: Prose, original: str, cut_off: bool) -> Reading:
    for said in reversed(meant_statements(reply)):
        span = _stated(reply, said)
        if cut_off and not said.closed and span[1] >= len(reply.text.rstrip()):
            return Reading(None, "no_answer")
        if declines(reply.text[slice(*span)]):
            return Reading(None, "no_answer")
        if span[0] < span[1]:
            return _reading(original, span, said.rule)
    start, end = whole = trim(reply.marked, (0, len(reply.marked)))
    if cut_off:
        return Reading(None, "no_answer")
    quoted = _QUOTED.fullmatch(reply.marked, start, end)
    if quoted and not _ALTERNATIVE.match(reply.marked, quoted.end(1)):
        unquoted = reply.marked[: quoted.start(1)] + reply.marked[quoted.end(1) :]
        if not declines(unquoted):
            return _reading(original, quoted.span(1), "quoted")
    if declines(reply.text):
        return Reading(None, "no_answer")
    for pattern in (_BOLD, _NAMED):
        match = pattern.fullmatch(reply.marked, start, end)
        if match and not _ALTERNATIVE.match(reply.marked, match.end(1)):
            return _reading(original, match.span(1), "sentence")
    first = line_end(reply.marked, start)
    explained = (
        reply.marked.startswith("\n\n", first) and len(reply.marked[first:][:200].split()) > 6
    )
    if explained and len(reply.marked[start:first].split()) <= 4 and reply.marked[first - 1] != ":":
        return _reading(original, (start, first), "leading")
    return _reading(original, whole, "whole")


def _stated(reply: Prose, said: Statement) -> Span:
    start, end = said.span
    if said.rule == "boxed":
        # The span leaves out markup, such as the command around `\text{Oslo}`.
        return trim(reply.marked, (reply.text.rfind("{", 0, start) + 1, reply.text.find("}", end)))
    if said.rule == "tag":
        return said.span
    string = _JSON_STRING.match(reply.text, start, end)
    if string:
        return string.span(1)
    stop = min(end, sentence_end(reply.text, start))
    reason = _REASON.search(reply.text, start, stop)
    start -= reply.marked[start - 1 : start] == "$" and "$" not in reply.marked[start:end]
    return trim(reply.marked, (start, reason.start() if reason else stop))


def _reading(original: str, span: Span, rule: str) -> Reading:
    start, end = span
    said = original[start:end]
    wrapped = _LATEX_TEXT.fullmatch(said)
    if wrapped:
        start, end = start + wrapped.start(1), start + wrapped.end(1)
    elif inner := said.strip(_WRAPPERS):
        start += len(said) - len(said.lstrip(_WRAPPERS))
        end = start + len(inner)
    return Reading(original[start:end], rule, (start, end))
