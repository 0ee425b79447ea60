"""Compares formulas by math-verify, in a process of its own that `checker.py` starts.

Each line of input has an answer, a gold answer and a time limit. Each line of output says
whether they are equal, and gives their values. A comparison that takes too long ends the process:
SymPy can spend hours inside one multiplication, where no exception would reach it.
"""

import cmath
import faulthandler
import json
import logging
import re
import signal
import sys
from contextlib import suppress
from typing import Any

from latex2sympy2_extended.latex2sympy2 import ConversionConfig, latex2sympy
from latex2sympy2_extended.math_normalization import NormalizationConfig, normalize_latex
from math_verify import grader
from sympy.parsing import sympy_parser

_MAX_BYTES = 2 << 30
_NAME_OR_NUMERAL = re.compile(r"[A-Za-z][A-Za-z0-9_]*|[-+]?[0-9]*\.?[0-9]*(?:[eE][-+]?[0-9]+)?")
# The library's own removal of units would read 2h as 2, and its lower case would make R equal r.
_NORMALISATION = NormalizationConfig(
    basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="none"
)
_CONVERSION = ConversionConfig(lowercase_symbols=False)


def compare(answer: str, gold: str) -> tuple[bool, float | None, float | None]:
    """math-verify's `parse` isn't used: it hands plain expressions to Python's `eval`."""
    real = not grader.should_treat_as_complex(f"{answer} {gold}")
    given, wanted = _parsed(answer, real), _parsed(gold, real)
    if given is None or wanted is None or _is_unsolved(given, wanted):
        return False, None, None
    equal = grader.verify(wanted, given, timeout_seconds=None)
    a, b = _value(given), _value(wanted)
    if equal and a is not None and b is not None and "%" not in answer + gold:
        # The library rounds to six places, which would make all small numbers equal.
        equal = abs(a - b) <= 1e-4 * abs(b) if b else abs(a) < 1e-100
    return equal, a, b


def _parsed(latex: str, real: bool) -> Any:
    with suppress(Exception):
        return latex2sympy(
            normalize_latex(latex, _NORMALISATION),
            is_real=real,
            normalization_config=None,
            conversion_config=_CONVERSION,
        )
    return None


def _is_unsolved(given: Any, wanted: Any) -> bool:
    """Whether the answer is an equation such as 2x - 5 = 0, which isn't the number 0."""
    if not grader.is_equation(given) or grader.is_relation(wanted):
        return False
    unknowns = grader.take_first_relation(given).lhs.free_symbols
    return bool(unknowns) and not grader.is_assignment_relation(given)


def _value(formula: Any) -> float | None:
    with suppress(Exception):
        if grader.is_equation(formula):
            formula = grader.take_last_relation(formula).rhs
        value = complex(formula.doit().evalf(30, chop=1e-100))
        if cmath.isfinite(value) and not value.imag:
            return value.real
    return None


def _forbid_code() -> None:
    """SymPy turns any text that reaches it into Python code. Refuse all but one word or numeral."""
    to_code = sympy_parser.stringify_expr

    def checked(text: str, *arguments: Any) -> Any:
        if not _NAME_OR_NUMERAL.fullmatch(text):
            raise ValueError("text is not run as code")
        return to_code(text, *arguments)

    sympy_parser.stringify_expr = checked


def _end_after(seconds: float) -> None:
    """Count CPU time where the system can, so that a busy machine gives the same scores."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    logging.disable()
    _forbid_code()
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is already set.
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_BYTES, _MAX_BYTES))
    replies, sys.stdout = sys.stdout, sys.stderr
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        answer, gold, seconds = json.loads(line)
        _end_after(seconds)
        found = compare(answer, gold)
        _end_after(0)
        print(json.dumps(found), file=replies, flush=True)


if __name__ == "__main__":
    main()
