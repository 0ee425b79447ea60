"""A choice of a document's pages, as `--pages` writes it: `1-3`, `2,5` or `4-`."""

import re

from snellen.core.errors import InputError

_END = 10**9
_RANGE = re.compile(r"(\d{1,8})\s*(?:([-–])\s*(\d{1,8})?)?")


def canonical_pages(given: object) -> str:
    """Return the one spelling of a choice, so that `3,1,2` and `1-3` give one protocol id.

    It is empty for all pages. From Python, a number or a list of numbers serves too.
    """
    text = ",".join(map(str, given)) if isinstance(given, list | tuple | range) else str(given)
    merged: list[tuple[int, int]] = []
    for first, last in sorted(_ranges(text)):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    if merged == [(1, _END)]:
        return ""
    return ",".join(
        str(first) if first == last else f"{first}-{'' if last == _END else last}"
        for first, last in merged
    )


def chosen_pages(choice: str, total: int) -> list[int]:
    """Return the numbers, from 1, of the chosen pages that a document of `total` pages has."""
    return [
        n for first, last in _ranges(choice or "1-") for n in range(first, min(last, total) + 1)
    ]


def _ranges(text: str) -> list[tuple[int, int]]:
    ranges = []
    for part in ("1-" if text == "all" else text).split(","):
        found = _RANGE.fullmatch(part.strip())
        first = int(found[1]) if found else 0
        last = int(found[3] or _END) if found and found[2] else first
        if not 1 <= first <= last:
            raise InputError(
                f'--pages takes page numbers from 1, as in 1-3, 2,5 or 4-, not "{text[:60]}"'
            )
        ranges.append((first, last))
    return ranges
