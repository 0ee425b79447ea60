"""Parsers by name. A version goes up whenever a parser could read some reply differently."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from snellen.core.call import Reply
from snellen.core.errors import unknown_name
from snellen.core.result import Reading
from snellen.parsing import literal, shared
from snellen.parsing.asked import Asked
from snellen.parsing.likelihood import likeliest
from snellen.parsing.peers import PEERS
from snellen.parsing.thinking import visible
from snellen.parsing.whole import whole


class Parser(Struct, frozen=True):
    read: Callable[[Reply, Asked], Reading]
    version: int = 1
    ranks: bool = False
    """Reads likelihoods, not text."""


def _of_text(
    read: Callable[[str, Asked], Reading], version: int = 2, *, knows_tags: bool = False
) -> Parser:
    """A parser of a reply's visible text. One that doesn't know answer tags gets their content."""

    def read_visible(reply: Reply, asked: Asked) -> Reading:
        shown = visible(reply)
        if not (knows_tags or asked.keep_tags):
            shown = shown.untagged()
        return shown.read_by(lambda text: read(text, asked))

    return Parser(read_visible, version)


def _shared(reply: str, asked: Asked) -> Reading:
    return shared.read_visible(
        reply,
        asked.kind,
        asked.options,
        cut_off=asked.cut_off,
        digits=asked.labels == "digits",
        question=asked.question,
    )


def _ranked(reply: Reply, asked: Asked, *, per_token: bool) -> Reading:
    return likeliest(reply.likelihoods, per_token=per_token)


PARSERS = {
    "shared": _of_text(_shared, shared.VERSION, knows_tags=True),
    "strict": _of_text(literal.strict),
    "single-chars": _of_text(literal.single_chars),
    "raw": _of_text(literal.raw),
    "whole": _of_text(whole, knows_tags=True),
    "rank-sum": Parser(partial(_ranked, per_token=False), ranks=True),
    "rank-mean": Parser(partial(_ranked, per_token=True), ranks=True),
    **{name: _of_text(read) for name, read in PEERS.items()},
}


def find_parser(name: str) -> tuple[str, Parser]:
    """`shared` or `shared@1` gives today's `shared@N`, and the parser."""
    name = name.partition("@")[0]
    if name not in PARSERS:
        raise unknown_name("parser", name, PARSERS)
    return f"{name}@{PARSERS[name].version}", PARSERS[name]
