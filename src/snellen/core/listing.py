"""The kinds of name that `snellen list` shows."""

from typing import Literal

Listing = Literal[
    "benchmarks",
    "suites",
    "runs",
    "models",
    "prompts",
    "kinds",
    "parsers",
    "scorers",
    "rubrics",
    "treatments",
]
