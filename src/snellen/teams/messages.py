"""What a member is shown: the team's prompts, and the images that the member can use."""

import re
import tomllib
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from snellen.core.call import Message, Request
from snellen.core.image import Image
from snellen.core.medium import Medium
from snellen.core.team import Assignment, Member

Content = tuple[str | Medium, ...]

PROMPTS: dict[str, str] = tomllib.loads(
    Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8")
)
_SLOT = re.compile(r"\{([a-z]+)\}")


def fill(template: str, **slots: str) -> str:
    # One pass, so that braces in a reply stay text.
    return _SLOT.sub(lambda slot: slots[slot[1]], template)


def around(question: Content, template: str, **slots: str) -> Content:
    """Put the question into the template. Images before the question stay in front."""
    before, after = (fill(half, **slots) for half in template.split("{question}"))
    leading = _leading_images(question)
    return _joined((*leading, before, *question[len(leading) :], after))


def without_images(content: Content) -> Content:
    """Remove the images as `--blind` does: one inside the text leaves its marker."""
    parts, seen = [], len(_leading_images(content))
    for part in content[seen:]:
        seen += isinstance(part, Image)
        parts.append(part if isinstance(part, str) else f"<image {seen}>")
    return ("".join(parts),)


def assign(member: Member, request: Request) -> Assignment:
    """Pair a member with a request, without the images if the member takes text only."""
    if member.model.card.sees or not request.images:
        return member, request
    messages = tuple(Message(turn.role, without_images(turn.content)) for turn in request.messages)
    return member, replace(request, messages=messages)


def _leading_images(content: Content) -> Content:
    return tuple(takewhile(lambda part: isinstance(part, Image), content))


def _joined(content: Content) -> Content:
    parts: list[str | Medium] = []
    for part in content:
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        elif part != "":
            parts.append(part)
    return tuple(parts)
