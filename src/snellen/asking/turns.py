"""An item's earlier turns, with each picture and other medium in the turn that marks it."""

from collections.abc import Collection
from itertools import takewhile

from snellen.asking.media import with_media
from snellen.asking.render import place_images, render, render_text
from snellen.core.call import Message
from snellen.core.item import Item
from snellen.core.medium import Medium
from snellen.core.protocol import Protocol

_BREAK = "\0"


def item_turns(item: Item, protocol: Protocol, accepts: Collection[str]) -> tuple[Message, ...]:
    """Return the item's turns after its system text. Unmarked media open the first user turn."""
    if not item.turns:
        parts = with_media(render(item, protocol.prompt), item.media, protocol, accepts)
        return (Message("user", parts),)
    turns = [turn for turn in item.turns if turn.role != "system"]
    greeting = list(takewhile(lambda turn: turn.role == "assistant", turns))
    earlier, question = turns[len(greeting) :], render_text(item, protocol.prompt)
    # Markers count over the whole conversation, so media are placed in it as in one text.
    texts = [*(turn.text for turn in earlier), question]
    text = _BREAK.join(each.replace(_BREAK, "") for each in texts) if earlier else question
    parts = with_media(place_images(text, item, protocol.prompt), item.media, protocol, accepts)
    opening = tuple(Message(turn.role, (turn.text,)) for turn in greeting)
    if not earlier:
        return (*opening, Message("user", parts))
    contents: list[list[str | Medium]] = [[]]
    for part in parts:
        first, *later = part.split(_BREAK) if isinstance(part, str) else (part,)
        contents[-1].append(first)
        contents += [[piece] for piece in later]
    kept = (tuple(p for p in each if not isinstance(p, str) or p.strip()) for each in contents)
    *before, last = kept
    answered = (Message(turn.role, each) for turn, each in zip(earlier, before, strict=True))
    return (*opening, *answered, Message("user", last))


def with_own_system(before: tuple[Message, ...], item: Item) -> tuple[Message, ...]:
    """Add the item's system text to the protocol's, which stands first in `before`."""
    own = [turn.text for turn in item.turns if turn.role == "system"]
    if not own:
        return before
    if before and before[0].role == "system":
        own, before = [*map(str, before[0].content), *own], before[1:]
    return (Message("system", ("\n\n".join(own),)), *before)
