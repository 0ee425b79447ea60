"""Numbers the bare `<image>` markers of LLaVA and its like."""

import re

from msgspec.structs import replace

from snellen.core.item import IMAGE_MARKER, Item
from snellen.core.wording import count
from snellen.datasets.cells import BadRow

_BARE = re.compile("<image>", re.IGNORECASE)


def with_numbered_markers(item: Item) -> Item:
    """Each marker takes the next image, and a lone marker takes them all."""
    if not item.images:
        return item
    texts = (item.question, *item.options)
    markers = sum(len(_BARE.findall(text)) for text in texts)
    if not markers or any(map(IMAGE_MARKER.search, texts)):
        return item
    numbered = [f"<image {number}>" for number in range(1, len(item.images) + 1)]
    if markers not in (1, len(numbered)):
        raise BadRow(f"it has {markers} <image> markers and {count(len(numbered), 'image')}")
    if markers == 1 and _BARE.match(item.question) and (rest := _BARE.sub("", item.question)):
        return replace(item, question=rest.strip())  # Images come first anyway.
    places = iter(["".join(numbered)] if markers == 1 else numbered)
    question, *options = (_BARE.sub(lambda _: next(places), text) for text in texts)
    return replace(item, question=question, options=tuple(options))
