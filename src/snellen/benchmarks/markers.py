"""Numbered image markers for data sets that place their pictures in another way."""

import re
from collections.abc import Sequence


def numbered(texts: Sequence[str], images: int) -> list[str]:
    """Number the `<image>` markers. They take the last images, so any others go first."""
    markers = sum(text.count("<image>") for text in texts)
    numbers = (f"<image {number + 1}>" for number in range(max(0, images - markers), images))
    return [re.sub("<image>", lambda marker: next(numbers, marker[0]), text) for text in texts]


def inserted(text: str, offsets: Sequence[int]) -> str:
    """Put each image's marker at its offset in the text. Images at 0 need none: they go first."""
    for offset, number in sorted(((at, n) for n, at in enumerate(offsets, 1)), reverse=True):
        if offset > 0:
            text = f"{text[:offset]}<image {number}>{text[offset:]}"
    return text
