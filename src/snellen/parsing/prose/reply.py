"""Normalises a reply for the rules. Every step keeps positions, so spans index the original."""

import re
from collections.abc import Iterator

from msgspec import Struct

from snellen.parsing.prose.regex import regex

Span = tuple[int, int]

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord(wide): ord(plain)
    for wide, plain in zip("\u3000\xa0\u202f\t\r“”‘’−–", "     \"\"''--", strict=True)
}
_SPECIAL_TOKEN = regex(
    r"</?s>|<eo[aest]>|<\|(?!\w{3,5}_of_box)\w{1,20}\|>|<end_of_(?:turn|utterance)>|<pad>"
)
_MARKUP = regex(
    r"\*\*+|(?<!_)__(?!_)|`+|\$|\\[()\[\],;! ]|^#{1,6} |</?(?:b|i|u|p|em|strong|br)>"
    r"|\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf)|displaystyle|left|right|q?quad)(?![a-z])",
    re.M,
)
_NEW_QUESTION = regex(
    r"(?:\n[ #]{0,8}|(?<=[.?!]) {1,2})(?:Question(?: \d{1,2})?|Q\d?|Hint|Human|User|USER|Problem"
    r"|问题|题目) {0,3}:|\n[^\n]{0,80}\b(?:another|next|new) (?:question|problem"
    r"|example)[^\n]{0,40}:"
    r"|\n[^\n?]{10,400}(?:\?|\( {0,4}\)) {0,3}\n{1,2}(?:(?:Choices|Options):\n)?\(?A[).] "
)
_SENTENCE_END = regex(
    r"\n|[。!?;]|(?<!\b[A-Z])(?<!\b(?:vs|St|Mt|Mr|Ms|Dr))(?<!\b(?:Mrs|Fig))"
    r"\.(?=[\s\"']|$)(?!(?<=No\.) [0-9])"
    r"|(?<=\b[A-Z])\.(?= (?:The|This|It|If|So|Wait|Therefore)\b|$)"
)
_CONTENT = regex(r"\w")
MAX_SENTENCE = 600


class Prose(Struct, frozen=True):
    """Two views of one reply, of the same length."""

    marked: str
    """With its markdown and LaTeX."""
    text: str
    """With spaces in place of that markup."""

    def until(self, end: int) -> "Prose":
        return Prose(self.marked[:end], self.text[:end])


def prepare(reply: str) -> Prose:
    marked = blank(_SPECIAL_TOKEN, reply.translate(_NARROW))
    return Prose(marked, blank(_MARKUP, marked))


def blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def new_question(text: str) -> int | None:
    """Return where the reply starts a new question of its own, if it does."""
    content = _CONTENT.search(text)
    found = content and _NEW_QUESTION.search(text, content.end())
    return found.start() if found else None


def trim(text: str, span: Span) -> Span:
    part = text[span[0] : span[1]]
    start = span[0] + len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def sentences(text: str) -> list[Span]:
    """Return the sentences and lines that hold a word. A very long one is cut to its end."""
    spans = (trim(text, span) for span in _pieces(text) if _CONTENT.search(text, *span))
    return [(max(start, end - MAX_SENTENCE), end) for start, end in spans]


def _pieces(text: str) -> Iterator[Span]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield start, end.end()
        start = end.end()
    yield start, len(text)


def sentence_end(text: str, start: int) -> int:
    limit = min(len(text), start + MAX_SENTENCE)
    end = _SENTENCE_END.search(text, start, limit)
    return end.start() if end else limit


def line_end(text: str, start: int) -> int:
    limit = min(len(text), start + MAX_SENTENCE)
    end = text.find("\n", start, limit)
    return end if end >= 0 else limit


def lead_in(text: str, position: int) -> str:
    """The words of a sentence that come just before a position."""
    before = text[max(0, position - 90) : position]
    return _SENTENCE_END.split(before)[-1]
