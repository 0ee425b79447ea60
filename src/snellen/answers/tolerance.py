"""The protocol's tolerances, within which a number counts as right."""

from decimal import Decimal

from snellen.core.protocol import Protocol
from snellen.parsing.short.matching import matches
from snellen.parsing.short.numbers import quantity, value


def has_tolerance(protocol: Protocol) -> bool:
    return bool(protocol.absolute_tolerance or protocol.relative_tolerance)


def is_close(given: Decimal, wanted: Decimal, protocol: Protocol) -> bool:
    """Either tolerance is enough. In decimals, so that 1.1 is within 0.1 of 1."""
    absolute = Decimal(str(protocol.absolute_tolerance))
    relative = Decimal(str(protocol.relative_tolerance))
    return abs(given - wanted) <= max(absolute, relative * abs(wanted))


def within_tolerance(answer: str, gold: str, protocol: Protocol) -> bool:
    """Whether both are numbers, in one unit, that differ by no more than the protocol allows."""
    given, wanted = quantity(answer), quantity(gold)
    if not (given and wanted and has_tolerance(protocol) and units_agree(given[1], wanted[1])):
        return False
    a, b = value(given[0]), value(wanted[0])
    if given[0].endswith("%") and not wanted[0].endswith("%") and abs(b) < 1:
        a /= 100
    elif wanted[0].endswith("%") and not given[0].endswith("%") and abs(a) < 1 <= abs(b):
        a *= 100
    return is_close(a, b, protocol)


def units_agree(a: str, b: str) -> bool:
    """A number without a unit is taken to have the other's."""
    return not (a and b) or matches(f"1 {a}", f"1 {b}", "number")
