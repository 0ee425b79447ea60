"""Cuts a model's thinking, end tokens and wrappers from its reply, before anything reads it."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.call import Reply
from snellen.core.result import Reading

Pair = tuple[str, str]

_MARKERS = tomllib.loads(Path(__file__).with_name("thinking.toml").read_text(encoding="utf-8"))
THINKING: tuple[Pair, ...] = tuple(map(tuple, _MARKERS["thinking"]))
ANSWER_TAGS: tuple[Pair, ...] = tuple(map(tuple, _MARKERS["answers"]))
_ENVELOPES: tuple[Pair, ...] = tuple(map(tuple, _MARKERS["envelopes"]))
_ENDS: tuple[str, ...] = tuple(_MARKERS["ends"])
_STARTS: tuple[str, ...] = tuple(_MARKERS["starts"])
_BARE_ANALYSIS = re.compile(r"\s*analysis(?=[A-Z][a-z ])")
"""How a reply in harmony's format opens once a server has skipped the special tokens."""


class Visible(Struct, frozen=True):
    """The part of a reply that the model meant its reader to see."""

    text: str
    start: int | None = 0
    """Where it stands in the reply's text. None if it was found in the separate reasoning."""
    thought: bool = False
    """The reply has thinking, inline or in a separate field."""

    def read_by(self, read: Callable[[str], Reading]) -> Reading:
        """Apply a parser, and move its span to the position in the whole reply."""
        if self.thought and not self.text:
            return Reading(None, "only_thinking")
        reading = read(self.text)
        if reading.span is None or self.start == 0:
            return reading
        if self.start is None:
            return replace(reading, span=None)
        return replace(reading, span=(reading.span[0] + self.start, reading.span[1] + self.start))

    def untagged(self) -> "Visible":
        """Only what the last answer tags enclose, if there are any."""
        start, end = span = 0, len(self.text)
        while inner := _last_tagged(self.text, *span):
            span = inner
        if span == (start, end):
            return self
        start, end = _trim(self.text, *span)
        offset = None if self.start is None else self.start + start
        return Visible(self.text[start:end], offset, self.thought)


def visible(reply: Reply | str, markers: tuple[Pair, ...] = ()) -> Visible:
    """Cut thinking, end tokens and an envelope. `markers` are a model's own, beside the known.

    >>> visible("<think>It could be SALE.</think>SAFE<|im_end|>").text
    'SAFE'
    """
    if isinstance(reply, str):
        reply = Reply(text=reply)
    text, pairs, cut_off = reply.text, THINKING + markers, reply.finish == "length"
    if not (reply.reasoning or _any_of(_all_markers(pairs)).search(text) or _is_bare(text)):
        return Visible(text)
    start, end = _without_tokens(text, 0, len(text))
    after = _after_thinking(text, start, end, pairs, cut_off)
    thought = bool(reply.reasoning) or after != (start, end)
    start, end = _without_tokens(text, *after)
    if ending := _any_of(_ENDS).search(text, start, end):
        end = ending.start()
    start, end = _without_envelope(text, *_trim(text, start, end))
    if start == end and reply.reasoning and not cut_off:
        first, last = _closing_answer(reply.reasoning, 0, len(reply.reasoning))
        return Visible(reply.reasoning[first:last], None, thought=True)
    return Visible(text[start:end], start, thought)


def _after_thinking(
    text: str, start: int, end: int, pairs: tuple[Pair, ...], cut_off: bool
) -> tuple[int, int]:
    opens, closes = (_any_of(tuple(side)) for side in zip(*pairs, strict=True))
    closings = list(closes.finditer(text, start, end))
    ends_in_closing = bool(closings) and closings[-1].end() == end
    if ends_in_closing:
        end = closings.pop().start()
    if closings:
        start = closings[-1].end()
    opening = opens.search(text, start, end)
    if opening is None:
        # Many chat templates write the opening marker themselves, so the reply may lack it.
        if closings or not (ends_in_closing or _is_bare(text)):
            return start, end
        return (end, end) if cut_off else _closing_answer(text, start, end)
    answer = (end, end) if cut_off else _closing_answer(text, opening.end(), end)
    return answer if answer[0] < answer[1] else (start, opening.start())


def _closing_answer(text: str, start: int, end: int) -> tuple[int, int]:
    """A tagged answer that ends a thought, with its tags: some models forget to close a thought."""
    start, end = _trim(text, start, end)
    for opening, closing in ANSWER_TAGS:
        if _ends_with(text, start, end, [closing]):
            found = list(_any_of((opening,)).finditer(text, start, end))
            return (found[-1].start() if found else end), end
    return end, end


def _last_tagged(text: str, start: int, end: int) -> tuple[int, int] | None:
    openings, closings = (_any_of(tuple(side)) for side in zip(*ANSWER_TAGS, strict=True))
    found = list(openings.finditer(text, start, end))
    if not found:
        return None
    closing = closings.search(text, found[-1].end(), end)
    return found[-1].end(), closing.start() if closing else end


def _without_envelope(text: str, start: int, end: int) -> tuple[int, int]:
    for opening, closing in _ENVELOPES:
        if _any_of((opening,)).match(text, start, end):
            start += len(opening)
            return _trim(text, start, end - _ends_with(text, start, end, [closing]))
    return start, end


def _without_tokens(text: str, start: int, end: int) -> tuple[int, int]:
    """Drop start and end tokens, and white space, from both ends."""
    while True:
        start, end = _trim(text, start, end)
        if leading := _any_of(_STARTS + _ENDS).match(text, start, end):
            start = leading.end()
        elif length := _ends_with(text, start, end, _ENDS):
            end -= length
        else:
            return start, end


def _ends_with(text: str, start: int, end: int, markers: Iterable[str]) -> int:
    """The length of the marker that ends the span, or 0."""
    tail = text[max(start, end - 40) : end].lower()
    return next((len(marker) for marker in markers if tail.endswith(marker.lower())), 0)


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def _is_bare(text: str) -> bool:
    return _BARE_ANALYSIS.match(text) is not None


@cache
def _all_markers(thinking: tuple[Pair, ...]) -> tuple[str, ...]:
    return (*(marker for pair in thinking + _ENVELOPES for marker in pair), *_ENDS, *_STARTS)


@cache
def _any_of(markers: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, markers)), re.IGNORECASE)
