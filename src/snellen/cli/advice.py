"""Advice for arguments that other evaluation tools take, and that would be misread here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import takewhile

from snellen.core.options import Execution, Options, from_keywords

_NAME_THEM = "Name benchmarks without a flag, with spaces between: snellen run {names} -m MODEL"
_RESUME = "Leave it out: the same command again reuses every reply."
_STORE = "Runs are kept in --store DIR, and `snellen export` writes them as a table."
_OTHER_TOOLS_FLAGS = {
    "--tasks": _NAME_THEM,
    "--task": _NAME_THEM,
    "--datasets": _NAME_THEM,
    "--model-args": "A model's options follow its name: -m hf:NAME,dtype=bfloat16",
    "--gen-kwargs": "Use --max-tokens and --temperature.",
    "--num-fewshot": "Use --shots.",
    "--log-samples": "Leave it out: every reply is kept, and `snellen show --items` prints them.",
    "--output-path": _STORE,
    "--work-dir": _STORE,
    "--use-cache": _RESUME,
    "--reuse": _RESUME,
    "--wandb-args": "Use --log-to wandb:PROJECT.",
}


def advice_for(arguments: Sequence[str]) -> str | None:
    """Return what to write in place of other tools' flags, if the arguments hold any."""
    lines = []
    for flag, value in _flags(arguments):
        if advice := _OTHER_TOOLS_FLAGS.get(flag.replace("_", "-")):
            names = value.replace(",", " ") if re.fullmatch(r"\w[\w,.-]*", value) else "mme pope"
            lines.append(f"Snellen has no {flag}. {advice.format(names=names)}")
    return "\n".join(lines) or None


def refuse_fractions(arguments: Sequence[str]) -> None:
    """Check each fraction as Python's keywords are checked. The parser might round it."""
    known = {field.name for field in (*fields(Options), *fields(Execution)) if _is_int(field.type)}
    for flag, value in _flags(arguments):
        name = flag.removeprefix("--").replace("-", "_")
        if name in known and re.fullmatch(r"\d*\.\d+%?|\d+%", value):
            from_keywords({name: float(value[:-1]) / 100 if "%" in value else float(value)})


def _is_int(kind: object) -> bool:
    return kind in (int, int | None)


def _flags(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each long flag with what may be its value."""
    words = list(takewhile(lambda word: word != "--", arguments))
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("--"):
            flag, equals, value = word.partition("=")
            yield flag, value if equals else following
