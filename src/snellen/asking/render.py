"""Renders an item and a prompt as a user's turn: text, with each image in its place."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from snellen.core.errors import unknown_name
from snellen.core.image import Image
from snellen.core.item import IMAGE_MARKER, LETTERS, Item
from snellen.core.protocol import Prompt

BOX_FORMAT = "box_format"
"""The slot for a model's box convention. Only an item that asks for a box has it filled."""

_SLOT = re.compile(r"\{([a-z_]+)\}")
_BUILT_IN_SLOTS = ("question", "options", "labels", "classes", "hint", BOX_FORMAT)


def labels(item: Item, prompt: Prompt) -> list[str]:
    if prompt.labels == "digits":
        return [str(number) for number in range(1, len(item.options) + 1)]
    return list(LETTERS[: len(item.options)])


def each_option(template: str, item: Item, prompt: Prompt) -> list[str]:
    return [
        _substitute(template, {"label": label, "text": text})
        for label, text in zip(labels(item, prompt), item.options, strict=True)
    ]


def render_text(item: Item, prompt: Prompt) -> str:
    values = {
        "classes": _listed(item.classes),
        **item.slots,
        "question": item.question,
        "options": prompt.separator.join(each_option(prompt.option, item, prompt)),
        "labels": ", ".join(labels(item, prompt)),
    }
    lines = []
    template = prompt.choice if item.options else prompt.open
    for line in ((BOX_FORMAT in item.slots and prompt.box) or template).split("\n"):
        slots = _split(line)[1::2]
        if not slots or any(values.get(slot) for slot in slots):
            lines.append(_substitute(line, values))
    return "\n".join(lines)


def render(item: Item, prompt: Prompt) -> tuple[str | Image, ...]:
    return place_images(render_text(item, prompt), item, prompt)


def place_images(text: str, item: Item, prompt: Prompt) -> tuple[str | Image, ...]:
    """Place each image at its first marker. Later markers for the same image stay as text."""
    if prompt.images != "placed":
        return (*item.images[: 1 if prompt.images == "only-first" else None], text)
    unplaced = dict(enumerate(item.images, 1))
    parts: list[str | Image] = []
    start = 0
    for marker in IMAGE_MARKER.finditer(text):
        if image := unplaced.pop(int(marker[1]), None):
            parts += [text[start : marker.start()], image]
            start = marker.end()
    parts.append(text[start:])
    return (*unplaced.values(), *(p for p in parts if isinstance(p, Image) or p.strip()))


def check_slots(prompt: Prompt, items: Iterable[Item], optional: Iterable[str] = ()) -> None:
    """Refuse a slot that no item fills, which is probably a typo."""
    known = {*_BUILT_IN_SLOTS, *optional, *(slot for item in items for slot in item.slots)}
    for slot in slots_of(prompt):
        if slot not in known:
            raise unknown_name(f"slot of the prompt {prompt.name}:", slot, known)


def slots_of(prompt: Prompt) -> list[str]:
    return _SLOT.findall(prompt.choice + prompt.open + prompt.box)


def _listed(classes: tuple[str, ...]) -> str:
    """Labels that hold a comma get a line each."""
    return "\n".join(("", *classes)) if "," in "".join(classes) else ", ".join(classes)


def _substitute(template: str, values: Mapping[str, str]) -> str:
    # One pass, so that braces in a question stay text.
    parts = list(_split(template))
    for at in range(1, len(parts), 2):
        parts[at] = values.get(parts[at], "")
    return "".join(parts)


@lru_cache(maxsize=256)
def _split(template: str) -> tuple[str, ...]:
    """Return the template's texts, with a slot's name between each and the next."""
    return tuple(_SLOT.split(template))
