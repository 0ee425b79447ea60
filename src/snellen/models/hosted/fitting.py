"""Fits images to a provider's limits, both documented ones and those seen in errors."""

from msgspec import Struct
from msgspec.structs import replace

from snellen.core.image import Image
from snellen.media.picture import Limits, Picture, prepare
from snellen.models.hosted.faults import TooLarge
from snellen.models.hosted.options import HostedOptions

# In base64 this is under 5 MB, the commonest limit.
_FIRST_REFIT_BYTES = 3_600_000
_FEWEST_BYTES = 20_000
_SHORTEST_SIDE = 256


class ImageLimits(Struct, frozen=True, kw_only=True):
    """What a provider states. Bytes are counted before base64."""

    each: Limits = Limits()
    request_bytes: int | None = None
    max_images: int | None = None
    many: int | None = None
    max_side_of_many: int | None = None
    """The longest side in a request of more than `many` images."""


class Fitter:
    def __init__(self, stated: ImageLimits, options: HostedOptions) -> None:
        self._stated, self._options = stated, options
        self._by_count: dict[int, Limits] = {}
        # Kept for these images alone, so that no reply depends on which items came before.
        self._refitted: dict[tuple[str, ...], Limits] = {}

    def fit(self, images: list[Image]) -> tuple[list[Picture], tuple[str, ...]]:
        """The pictures to send, and a note for each change."""
        if not images:
            return [], ()
        refitted = self._refitted.get(_digests(images)) if self._refitted else None
        limits = refitted or self._limits(len(images))
        pictures = [prepare(image, limits) for image in images]
        notes = [note for picture in pictures for note in picture.notes]
        if refitted:
            sizes = ", ".join(f"{p.width}x{p.height} in {len(p.data)} bytes" for p in pictures)
            notes.append(f"image refused as too large: sent as {sizes}")
        return pictures, tuple(notes)

    def tighten(self, images: list[Image], refused: list[Picture], fault: TooLarge) -> bool:
        """Makes the next `fit` smaller than `refused`, unless that would ruin the images."""
        if not images:
            return False
        limits = self._refitted.get(_digests(images)) or self._limits(len(images))
        if fault.in_pixels:
            longest = max(max(picture.width, picture.height) for picture in refused)
            side = fault.max_side if 0 < (fault.max_side or 0) < longest else int(longest * 0.7)
            limits, possible = replace(limits, max_side=side), (side or 0) >= _SHORTEST_SIDE
        else:
            size = min(max(len(picture.data) for picture in refused) // 2, _FIRST_REFIT_BYTES)
            limits, possible = replace(limits, max_bytes=size), size >= _FEWEST_BYTES
        if possible:
            self._refitted[_digests(images)] = limits
        return possible

    def _limits(self, count: int) -> Limits:
        if count not in self._by_count:
            stated, options, each = self._stated, self._options, self._stated.each
            share = stated.request_bytes and stated.request_bytes // count
            side = stated.max_side_of_many if count > (stated.many or count) else each.max_side
            self._by_count[count] = replace(
                each,
                max_bytes=options.max_image_bytes
                or min(filter(None, (each.max_bytes, share)), default=None),
                max_side=options.max_image_side or side,
                max_pixels=options.max_image_pixels or each.max_pixels,
            )
        return self._by_count[count]


def _digests(images: list[Image]) -> tuple[str, ...]:
    return tuple(image.digest for image in images)
