"""The user's own name for a model, and tags for its runs. Neither is part of any id."""

import re
import time
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.core.result import RunHead

STEP = "step"
"""The tag that places a run on a training curve."""

_LONGEST = 200


class Naming(Struct, frozen=True):
    names: dict[str, float] = {}
    """As `RunHead.names`."""
    tags: dict[str, str] = {}
    """An empty value removes the tag."""

    @classmethod
    def now(cls, name: str | None, tags: Iterable[str] = ()) -> "Naming":
        return cls({} if name is None else {checked_name(name): time.time()}, parse_tags(tags))

    def onto(self, head: RunHead, earlier: RunHead | None = None) -> RunHead:
        """Return the head with these names and tags, added to its own or to those of `earlier`."""
        before = earlier or head
        tags = {key: value for key, value in (before.tags | self.tags).items() if value}
        return replace(head, names=before.names | self.names, tags=tags)


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and _is_one_line(name) and name.strip()):
        raise InputError(f"a name is one line of 1 to {_LONGEST} characters, not {name!r:.60}")
    return name.strip()


def parse_tags(texts: Iterable[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in str(text).partition("="))
        if not (key and equals and _is_one_line(key) and _is_one_line(value)):
            raise InputError(
                f"a tag is KEY=VALUE, each one line of up to {_LONGEST} characters, "
                f"as in step=500, not {text!r:.60}"
            )
        if tags.setdefault(key, value) != value:
            raise InputError(f'the tag {key} is given twice, as "{tags[key]}" and "{value}"')
    return tags


def step_of(head: RunHead) -> int | None:
    text = head.tags.get(STEP, "")
    return int(text) if text.isdecimal() else None


def without_step(name: str, step: int) -> str:
    """Return the name that a checkpoint shares with those of other steps, such as `tuned-*`."""
    return re.sub(rf"^(.*)(?<!\d)0*{step}(?!\d)", r"\1*", name)


def _is_one_line(text: str) -> bool:
    return len(text) <= _LONGEST and text.isprintable()
