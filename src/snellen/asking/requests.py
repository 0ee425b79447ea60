"""Builds requests from items. Only the gold answers of few-shot examples can reach a model."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from snellen.answers.box.asking import box_format, framed_images
from snellen.answers.registry import kind_of
from snellen.asking.render import BOX_FORMAT, each_option
from snellen.asking.treatments import treat
from snellen.asking.turns import item_turns, with_own_system
from snellen.core.call import Message, Request
from snellen.core.convention import Convention
from snellen.core.item import IMAGE_MARKER, LETTERS, Case, Item
from snellen.core.protocol import Protocol


class Framing(Struct, frozen=True):
    """How an item asks for coordinates: the model's convention, and the text that states it."""

    convention: Convention
    box_format: str


def framing_of(case: Case) -> Framing | None:
    if case.frame is None:
        return None
    return Framing(case.frame.convention, kind_of(case).box_format(case.frame.convention))


def preamble(
    protocol: Protocol,
    examples: Sequence[Case],
    box: Convention | None = None,
    accepts: Collection[str] = (),
) -> tuple[Message, ...]:
    """Return the turns before every item: the system text and the solved few-shot examples."""
    system = protocol.system
    if system and box:
        system = system.replace(f"{{{BOX_FORMAT}}}", box_format(box))
    turns = [Message("system", (system,))] if system else []
    for example in examples:
        turns += _turns(example.item, protocol, framing_of(example), accepts)
        turns.append(Message("assistant", (_example_reply(example, protocol),)))
    return tuple(turns)


def requests(
    item: Item,
    protocol: Protocol,
    before: tuple[Message, ...],
    box: Framing | None = None,
    accepts: Collection[str] = (),
) -> list[Request]:
    """One request for each repeat. `box` is given for an item that asks for one.

    `accepts` is the model card's: all other media are converted to pictures and text.
    """
    own = _turns(item, protocol, box, accepts)
    messages = (*with_own_system(before, item), *own)
    return [
        Request(
            messages=messages,
            method=protocol.method,
            continuations=_continuations(item, protocol),
            max_tokens=protocol.max_tokens,
            temperature=protocol.temperature,
            sample=sample,
            options=item.options,
            context_from=len(messages) - len(own) if len(own) > 1 else None,
            schema=item.schema if protocol.structured else None,
            stop_loops=protocol.stop_loops if protocol.method == "generate" else None,
        )
        for sample in range(protocol.repeats)
    ]


def can_ask(item: Item, protocol: Protocol) -> bool:
    """Return False if the method compares likelihoods and the item has no text options."""
    if protocol.method == "generate":
        return True
    texts = _continuations(item, protocol)
    return bool(texts) and all(text.strip() and not IMAGE_MARKER.search(text) for text in texts)


def _turns(
    item: Item, protocol: Protocol, box: Framing | None, accepts: Collection[str]
) -> tuple[Message, ...]:
    item = treat(item, protocol)
    if box:
        images = framed_images(item.images, box.convention)
        item = replace(item, images=images, slots={**item.slots, BOX_FORMAT: box.box_format})
    return item_turns(item, protocol, accepts)


def _continuations(item: Item, protocol: Protocol) -> tuple[str, ...]:
    if protocol.method == "generate":
        return ()
    if item.classes and protocol.method == "rank":
        return item.classes
    template = protocol.prompt.continuation if protocol.method == "rank" else "{label}"
    return tuple(each_option(template, item, protocol.prompt))


def _example_reply(example: Case, protocol: Protocol) -> str:
    if protocol.method != "generate" and example.item.options:
        return _continuations(example.item, protocol)[LETTERS.index(example.gold[0])]
    treated = replace(example, item=treat(example.item, protocol))
    return kind_of(example).example_reply(treated, protocol)
