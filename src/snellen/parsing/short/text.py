"""Reads a short free answer: what the reply states as its answer, or else the whole reply."""

from snellen.core.result import Reading
from snellen.parsing.prose.refusals import UNDETERMINED, declines
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Prose, Span, line_end, trim
from snellen.parsing.prose.stance import CORRECTION
from snellen.parsing.prose.statements import Statement, meant_statements
from snellen.parsing.short.phrase import APPEARANCE, answer_in, stressed_in
from snellen.parsing.short.question import WORD, Question, answering, whole_sentences

_JSON_STRING = regex(r'"((?:[^"\\\n]|\\.){1,600})" {0,3}(?:[,}.]|$)')
_REASON = regex(r",? (?:because|since)\b|, (?:as|which)\b| {0,3}\}$")
_QUOTED = regex(
    r"[^\"\n]{0,200}?(?:\b(?:says?|reads?|is|are|was|spells?|shows?|called|titled|named|written"
    r"|word)"
    r"|写着|[是为])[:, ]{0,4}\"([^\"\n]{1,200})\"[^\"]{0,400}"
)
_NAMED = regex(
    r"(?:The (?:\w{1,20} )?(?:name|colou?r|brand|title|word|text|time|number|value|label|year|date"
    r"|author|letter|shape|price|category|capital|type|language)\b[^.\n]{0,100}? (?:is|was)"
    r"|(?:The [^.\n]{1,60}?|It) (?:says|reads)|It(?: is|'s)|This is|That is|They are"
    r"|The (?:image|picture|photo) shows|I see):? "
    r"(?!not\b)([^\n\"]{1,60}?)\."
)
_LEADS_UP = regex(r"\b(?:is|are|to|says|reads):$")
_POINTS = regex(rf"\b{APPEARANCE}\b|^the \w+est\b")
_LABEL = regex(
    r"\b(?:correspond(?:s|ing) to|label(?:l?ed)?(?: as)?|represent(?:s|ing))[:\s]+(?:the )?"
    r"(?:\*\*\"?|\")([^*\"\n]{1,100})[*\"]"
)
_ALTERNATIVE = regex(r"\W{0,4}or\b")
_LATEX_TEXT = regex(r"\\(?:text|textbf|mathrm)\{([^{}]+)\}")
_WRAPPERS = ' \n*`"'
_MOST_WORDS = 4
"""A line this short is an answer as it stands."""


def read_text(reply: Prose, original: str, cut_off: bool, question: Question) -> Reading:
    for said in reversed(meant_statements(reply)):
        span = _stated(reply, said)
        if cut_off and not said.closed and span[1] >= len(reply.text.rstrip()):
            return Reading(None, "no_answer")
        if declines(reply.text[slice(*span)]):
            return Reading(None, "no_answer")
        if span[0] < span[1]:
            is_sentence = said.rule != "boxed" and not _is_short(reply, span)
            phrase = is_sentence and answer_in(reply, span, question)
            return _reading(original, phrase or span, "sentence" if phrase else said.rule)
    return Reading(None, "no_answer") if cut_off else _unstated(reply, original, question)


def _unstated(reply: Prose, original: str, question: Question) -> Reading:
    start, end = whole = trim(reply.marked, (0, len(reply.marked)))
    quoted = _QUOTED.fullmatch(reply.marked, start, end)
    if quoted and not _ALTERNATIVE.match(reply.marked, quoted.end(1)):
        unquoted = reply.marked[: quoted.start(1)] + reply.marked[quoted.end(1) :]
        if not declines(unquoted) and not question.has(quoted[1]):
            return _reading(original, quoted.span(1), "quoted")
    if declines(reply.text):
        return Reading(None, "no_answer")
    first = line_end(reply.marked, start)
    explained = (
        reply.marked.startswith("\n\n", first) and len(reply.marked[first:][:200].split()) > 6
    )
    if phrase := _in_a_sentence(reply, question):
        return _reading(original, phrase, "sentence")
    if explained and _is_short(reply, (start, first)) and reply.text[:first].rstrip()[-1:] != ":":
        return _reading(original, (start, first), "leading")
    named = _NAMED.fullmatch(reply.marked, start, end)
    return _reading(original, named.span(1) if named else whole, "sentence" if named else "whole")


def _in_a_sentence(reply: Prose, question: Question) -> Span | None:
    """Read the likeliest sentence. One that ends in a colon has its answer on the next line."""
    text = reply.text
    spans = answering(reply, question)
    if not spans or UNDETERMINED.search(text, *spans[0]):
        return None
    if len(WORD.findall(text)) <= 2 or CORRECTION.search(text, spans[0][1]):
        return None
    start, end = spans[0]
    if text[end - 1] != ":":
        found = answer_in(reply, (start, end), question)
        return found and (_its_label(reply, found, question) or found)
    following = trim(text, (end, len(text)))[0]
    line = (reply.marked.rfind("\n", end, following) + 1 or following, line_end(text, following))
    if not _LEADS_UP.search(text, start, end):
        return stressed_in(reply, (start, end), question)
    if line[0] == line[1] or text[line[1] : line[1] + 2].strip():
        return None
    return stressed_in(reply, (start, line[1]), question) or line


def _its_label(reply: Prose, found: Span, question: Question) -> Span | None:
    """Read on where a reply points before it names: "the red line, which corresponds to **X**"."""
    said = reply.text[slice(*found)]
    if not _POINTS.search(said) or question.offers(said) or "color" in question.words:
        return None
    label = _LABEL.search(reply.marked, found[1], found[1] + 300)
    return label.span(1) if label else None


def _is_short(reply: Prose, span: Span) -> bool:
    return len(reply.marked[slice(*span)].split()) <= _MOST_WORDS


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
    start += 2 * reply.text.startswith("\n- ", start - 1)
    line = Prose(reply.marked[:end], " " * start + reply.text[start:end])
    stop = next(iter(whole_sentences(line)), (start, start))[1]
    stop -= stop > start and reply.text[stop - 1] in ".。!?;"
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
