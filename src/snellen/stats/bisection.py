"""Bisection, to find the end of an interval by inverting a test."""

from collections.abc import Callable


def edge(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Return the point between `inside` and `outside` at which `holds` stops being true."""
    for _ in range(40):
        middle = (inside + outside) / 2
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return outside
