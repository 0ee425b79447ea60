"""A stored run names its images. This finds them again, and shows them as the model saw them."""

import threading
from io import BytesIO
from pathlib import Path

from msgspec.structs import replace

from snellen.answers.box.asking import framed_images
from snellen.asking.treatments import treat
from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.catalogue import built_in_of, file_benchmark, find_benchmark
from snellen.core.call import Message, Request
from snellen.core.convention import Frame
from snellen.core.errors import BadImage, InputError
from snellen.core.image import Image
from snellen.core.item import Item
from snellen.core.options import DEFAULT_STORE
from snellen.core.protocol import Protocol
from snellen.media.picture import Limits, Picture, decode, prepare
from snellen.running.editing import with_edits
from snellen.running.originals import by_name, same_as
from snellen.store.pictures import find_picture

_FOR_BROWSERS = Limits(max_pixels=40_000_000, max_side=16_000)


def as_seen(image: Image) -> Picture:
    """Upright and in true colours, as PNG or JPEG. Raises `BadImage` for all but a picture."""
    return prepare(image, _FOR_BROWSERS)


def thumbnail(image: Image, side: int) -> Picture:
    """A small WebP whose longer side is `side` at most. Raises `BadImage`."""
    pixels, _ = decode(image, Limits(max_side=side))
    buffer = BytesIO()
    pixels.save(buffer, "WEBP", quality=75, method=2)
    return Picture(buffer.getvalue(), "image/webp", *pixels.size)


def treated(
    item: Item, protocol: Protocol, frame: Frame | None, store: Path = DEFAULT_STORE
) -> tuple[Image, ...]:
    """The images as the model got them, or the plain ones if it got none. Nothing is read.

    `frame` is the case's: asking for a box may resize its picture, or draw a grid on it.
    """
    images = treat(item, protocol).images
    if frame:
        images = framed_images(images, frame.convention)
    if protocol.editor:
        request = Request(messages=(Message("user", images),))
        images = tuple(with_edits(request, protocol, store, {}).images)
    return images or item.images


class Pictures:
    """Finds stored runs' images. It reads a benchmark's data once, and only if it has to."""

    def __init__(self, store: Path) -> None:
        self._store = store  # It has the pictures that an image editor made.
        self._loaded: dict[tuple[str, str, Wanted], dict[str, Item] | str] = {}
        self._loading = threading.Lock()

    def image(self, item: Item, protocol: Protocol, position: int, frame: Frame | None) -> Image:
        """One of `treated`, for `as_seen` or `thumbnail`: those raise if it can't be found."""

        def findable(stored: Image) -> Image:
            return Image(stored.name, lambda: self._read(stored, item, protocol), stored.digest)

        found = replace(item, images=tuple(map(findable, item.images)))
        images = treated(found, protocol, frame, self._store)
        if not 0 <= position < len(images):
            raise BadImage(f"item {item.id} has no picture {position + 1}")
        return images[position]

    def _read(self, stored: Image, item: Item, protocol: Protocol) -> bytes:
        if found := find_picture(self._store, stored) or by_name(stored):
            return found.read()
        items = self._items(protocol)
        if isinstance(items, str):
            raise BadImage(f"{stored.name} is missing or has changed, and so has its data: {items}")
        loaded = items.get(item.id) or items.get(item.unit or "")
        if loaded and (found := same_as(stored, loaded.images)):
            return found.read()
        raise BadImage(f"{stored.name} is missing, or isn't the picture that the run recorded")

    def _items(self, protocol: Protocol) -> dict[str, Item] | str:
        """By id, or why the data can't be read."""
        name, source = protocol.benchmark, Path(protocol.data.source)
        local = source if protocol.data.source and source.exists() else None
        wanted = Wanted(
            split=protocol.data.split, data=local, seed=protocol.seed, kind=protocol.data.kind
        )
        key = (name, protocol.data.source, wanted)
        with self._loading:
            if key not in self._loaded:
                try:
                    mapping = Path(protocol.data.mapping)
                    benchmark = built_in_of(protocol) or (
                        find_benchmark(mapping) if mapping.is_file() else file_benchmark(source)
                    )
                    self._loaded[key] = {c.item.id: c.item for c in benchmark.load(wanted).cases}
                except (InputError, OSError) as error:
                    self._loaded[key] = str(error)
            return self._loaded[key]
