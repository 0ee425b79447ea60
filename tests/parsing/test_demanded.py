"""Answers in braces, or under a key of a JSON object."""

import random

import pytest

from snellen.core.call import Reply
from snellen.parsing.asked import Asked
from snellen.parsing.registry import find_parser


def read(parser, text, kind="number"):
    return find_parser(parser)[1].read(Reply(text=text), Asked(kind=kind)).answer


@pytest.mark.parametrize(
    ("parser", "reply", "answer"),
    [
        ("braces", "First {3}, and finally {12}", "12"),
        ("braces", "So \\boxed{12}", "12"),
        ("braces", "So \\{12\\}", "12"),
        ("braces", "\\frac{1}{2} of 24. The answer is 12.", "12"),
        ("braces", "2^{3} = 8 and \\text{so} on. The answer is 12.", "12"),
        ("zerobench", "The answer is 12.", None),
        ("short-answer-key", '{"solution": "\\pi is 3", "short answer": 12}', "12"),
        ("short-answer-key", "The answer is 12.", "12"),
        ("dynamath", "The answer is 12.", None),
    ],
)
def test_the_demanded_form_is_read(parser, reply, answer):
    assert read(parser, reply) == answer


@pytest.mark.parametrize("parser", ["braces", "zerobench", "math-vision"])
def test_the_last_box_is_read_whatever_precedes_it(parser):
    rng = random.Random(0)
    for number in range(100):
        working = " ".join(rng.choices(["x", "{7}", "\\frac{1}{2}", "\n", "=", "5"], k=8))
        assert read(parser, f"{working}\n\\boxed{{{number}}}") == str(number)
