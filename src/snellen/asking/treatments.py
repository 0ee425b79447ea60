"""Changes to an item's images that a protocol asks for."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from snellen.asking.styles import colourless, needs_colour, styles
from snellen.core.errors import unknown_name
from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.core.item import Case, Item
from snellen.core.protocol import Protocol
from snellen.core.registry import Name
from snellen.core.wording import count
from snellen.media.picture import Limits, decode, encode_png, prepare

EDITED = "edited"
"""The version of a style that an image editor applied, in place of a filter."""


def check_treatments(names: Sequence[str]) -> None:
    known = ("blind", *styles())
    for name in names:
        if Name.parse(name).base not in known:
            raise unknown_name("treatment", name, known)


def with_versions(treatments: Sequence[str]) -> tuple[str, ...]:
    """Return each treatment with its current version, as in `sketch@2`."""
    found = []
    for given in treatments:
        name = Name.parse(given).base
        found.append(f"{name}@{styles()[name].version}" if name in styles() else name)
        if given not in (name, found[-1]):
            logging.getLogger("snellen").warning(
                "the protocol names %s, and %s is used, so its id changes", given, found[-1]
            )
    return tuple(dict.fromkeys(found))


def treatment_warnings(treatments: Sequence[str], cases: Sequence[Case]) -> tuple[str, ...]:
    lossy = colourless(treatments)
    if not lossy or "blind" in treatments:
        return ()
    ids = [case.item.id for case in cases if needs_colour(case)]
    if not ids:
        return ()
    return (
        f"the colours are lost under {', '.join(lossy)}, and {len(ids):,} of "
        f"{count(len(cases), 'question')} may need them: "
        f"{', '.join(ids[:5])}{', ...' if len(ids) > 5 else ''}",
    )


def treat(item: Item, protocol: Protocol) -> Item:
    """Return the item with the protocol's treatments. An image is decoded only when it is sent."""
    if "blind" in protocol.treatments:
        return replace(item, images=(), media=())
    return replace(item, images=tuple(treat_image(each, protocol) for each in item.images))


def treat_image(image: Image, protocol: Protocol) -> Image:
    if protocol.max_pixels:
        image = _cap(image, protocol.max_pixels)
    for treatment in protocol.treatments:
        if Name.parse(treatment).version != EDITED:
            image = _filtered(image, treatment, protocol.seed)
    return image


def _cap(image: Image, max_pixels: int) -> Image:
    def fit() -> bytes:
        picture = prepare(image, Limits(max_pixels=max_pixels))
        capped.notes = image.notes + picture.notes
        return picture.data

    capped = Image(image.name, fit, digest("max-pixels", max_pixels, image))
    return capped


def _filtered(image: Image, treatment: str, seed: int) -> Image:
    recipe = digest("filter", treatment, seed, image)

    def make() -> bytes:
        from snellen.media.filters import apply

        pixels, notes = decode(image)
        filtered.notes = image.notes + notes
        return encode_png(apply(Name.parse(treatment).base, pixels, int(recipe[:8], 16)))

    filtered = Image(image.name, make, recipe)
    return filtered
