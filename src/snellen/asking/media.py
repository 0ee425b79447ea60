"""Puts media other than pictures into a turn, converted where the model doesn't accept them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from snellen.asking.treatments import treat_image
from snellen.core.errors import BadImage
from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.core.item import Case
from snellen.core.medium import Medium
from snellen.core.protocol import SETTINGS, Protocol
from snellen.core.video import with_pictures
from snellen.media.registry import MEDIA

Parts = Sequence[str | Medium]


def media_versions(cases: Iterable[Case]) -> tuple[str, ...]:
    """Return `tag@version` for each type of medium in the cases, for `Protocol.media`."""
    tags = sorted({medium.tag for case in cases for medium in case.item.media})
    return tuple(f"{tag}@{MEDIA.find(tag).version}" for tag in tags)


def media_settings(protocol: Protocol) -> Protocol:
    """Return a protocol that has only the settings by which media are converted."""
    names = (name for name, setting in SETTINGS.items() if setting.needs in MEDIA)
    return Protocol(**{name: getattr(protocol, name) for name in names})


def with_resolved_settings(protocol: Protocol, cases: Iterable[Case]) -> Protocol:
    """Resolve the settings of the cases' media. Those of others are reset, to keep the id."""
    tags = {medium.tag for case in cases for medium in case.item.media}
    for resolve in filter(None, (MEDIA[tag].resolve for tag in sorted(tags))):
        protocol = resolve(protocol)
    absent = set(MEDIA) - tags
    defaults = {name: each.default for name, each in SETTINGS.items() if each.needs in absent}
    return replace(protocol, **defaults)


def why_refused(medium: Medium, protocol: Protocol) -> str | None:
    """Return what the medium's own check finds wrong with it, if anything."""
    try:
        if check := MEDIA.find(medium.tag).check:
            check(medium, protocol)
    except Exception as error:  # Decoders raise errors of every type on damaged files.
        return _describe(medium, error)
    return None


def with_media(
    parts: Parts, media: Sequence[Medium], protocol: Protocol, accepts: Collection[str]
) -> tuple[str | Medium, ...]:
    """Put each medium at its first marker, or else before all of `parts`."""
    if not media:
        return tuple(parts)
    unplaced: list[str | Medium] = []
    placed, numbers = list(parts), Counter[str]()
    for medium in media:
        numbers[medium.tag] += 1
        word = re.escape(MEDIA.find(medium.tag).marker or medium.tag)
        marker = re.compile(rf"<{word}(?:[ _]?{numbers[medium.tag]})?>", re.IGNORECASE)
        content = converted(medium, protocol, accepts)
        for at, part in enumerate(placed if protocol.prompt.images == "placed" else ()):
            if isinstance(part, str) and (found := marker.search(part)):
                placed[at : at + 1] = [part[: found.start()], *content, part[found.end() :]]
                break
        else:
            unplaced += content
    return tuple(part for part in (*unplaced, *placed) if not isinstance(part, str) or part.strip())


def converted(medium: Medium, protocol: Protocol, accepts: Collection[str] = ()) -> Parts:
    """Return the medium in a form that the model accepts: by default, text and treated pictures.

    On an error, only its item's call fails.
    """
    kind = MEDIA.find(medium.tag)
    # Treatments apply to pictures only, so under one the medium itself is never sent.
    treated = protocol.treatments or protocol.max_pixels
    if medium.tag in accepts and not (treated or kind.own_form):
        return [medium]
    try:
        own = kind.own_form(medium, protocol, accepts) if kind.own_form and accepts else None
        parts = [
            with_pictures(each, partial(_versioned, version=kind.version))
            for each in own or kind.convert(medium, protocol)
        ]
        if not parts:
            raise ValueError("it is empty")
    except Exception as error:  # Decoders raise errors of every type on damaged files.
        message = _describe(medium, error)

        def fail() -> bytes:
            raise BadImage(message)

        return [Image(medium.name, fail, digest("unconverted", medium))]
    return [with_pictures(each, partial(treat_image, protocol=protocol)) for each in parts]


def _versioned(picture: Image, version: int) -> Image:
    """Add the version to the digest, so that a new conversion never gets an old reply."""

    def read() -> bytes:
        try:
            data = picture.read()
        except Exception as error:
            raise BadImage(_describe(picture, error)) from None
        made.notes = picture.notes
        return data

    made = Image(picture.name, read, digest("converted", version, picture))
    made.notes = picture.notes
    return made


def _describe(medium: Medium, error: Exception) -> str:
    return f"{medium.name}: {str(error).removeprefix(f'{medium.name}: ') or repr(error)}"
