"""Rules by which the items of a unit are scored together, on one pass over them."""

from collections import defaultdict
from collections.abc import Sequence

from snellen.core.item import Item

STEPWISE = ("steps", "steps-loose")


def parts_by(items: Sequence[Item], slot: str) -> list[list[int]]:
    """Return the positions of the items that share each value of a slot. `id` is the item's."""
    parts: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        parts[slot in item.slots, item.slots.get(slot, item.id)].append(position)
    return list(parts.values())


def has_steps_and_whole(items: Sequence[Item]) -> bool:
    return {"step" in item.slots for item in items} == {True, False}


def stepwise(items: Sequence[Item], scores: Sequence[float], *, loose: bool) -> float:
    """1 for a right whole with all of its steps, or if `loose` any; 0.5 for all steps alone."""
    steps = [score for item, score in zip(items, scores, strict=True) if "step" in item.slots]
    whole = min(s for item, s in zip(items, scores, strict=True) if "step" not in item.slots)
    return whole * (max(steps) if loose else min(steps)) + (1 - whole) * min(steps) / 2
