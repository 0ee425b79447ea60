"""Formats numbers, intervals and counts for every table and sentence."""

from collections.abc import Sequence


def number(value: float | None, digits: int = 1, sign: str = "") -> str:
    # Adding zero turns a rounded -0.0 into 0.0.
    return "-" if value is None else f"{round(value, digits) + 0.0:{sign}.{digits}f}"


def span(interval: Sequence[float] | None, digits: int = 1, sign: str = "") -> str:
    return f"[{', '.join(number(end, digits, sign) for end in interval)}]" if interval else "-"


def estimate(
    value: float | None, interval: Sequence[float] | None, digits: int = 1, sign: str = ""
) -> str:
    return "-" if value is None else f"{number(value, digits, sign)} {span(interval, digits, sign)}"


def percent(share: float) -> str:
    """Format a share. Only none is 0%, and only all is 100%."""
    for text in (f"{share:.0%}", f"{share:.1%}"):
        if float(text[:-1]) not in (0, 100) or min(share, 1 - share) < 1e-9:
            return text
    return "<0.1%" if share < 0.5 else ">99.9%"


def marked(text: str, complete: bool) -> str:
    return text if complete else f"{text} (incomplete)"


def shortened(text: str | None, width: int) -> str:
    line = " ".join((text or "")[: 4 * width].split())
    return line if len(line) <= width else line[: width - 3] + "..."


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:.2f}" if value >= 1 or not value else f"${value:.{4 if value > 5e-4 else 6}f}"


def count(how_many: int, noun: str, plural: str = "") -> str:
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"
