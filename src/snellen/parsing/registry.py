"""Parsers by name, and the general ones that Snellen registers."""

from functools import partial
from typing import Any

from snellen.core.call import Reply
from snellen.core.registry import Name, Registry
from snellen.core.result import Reading
from snellen.parsing import literal, shared
from snellen.parsing.asked import Asked
from snellen.parsing.likelihood import likeliest
from snellen.parsing.parser import Parser, text_parser


def _ranked(reply: Reply, asked: Asked, *, per_token: bool) -> Reading:
    return likeliest(reply.likelihoods, per_token=per_token)


SHARED = text_parser(shared.read_visible, shared.VERSION, knows_tags=True)
STRICT = text_parser(literal.strict, version=2)
SINGLE_CHARS = text_parser(literal.single_chars, version=2)
RAW = text_parser(literal.raw, version=2)
WHOLE = text_parser(shared.read_whole, version=3, knows_tags=True)
RANK_SUM = Parser(partial(_ranked, per_token=False), ranks=True)
RANK_MEAN = Parser(partial(_ranked, per_token=True), ranks=True)


def _as_parser(name: str, read: Any) -> Parser:
    return read if isinstance(read, Parser) else text_parser(read, getattr(read, "version", 1))


PARSERS: Registry[Parser] = Registry("snellen.parsers", "parser", Parser, _as_parser)


def find_parser(name: str) -> tuple[str, Parser]:
    """Return the name with its current version, and the parser."""
    parser = PARSERS.find(name)
    return f"{Name.parse(name).base}@{parser.version}", parser
