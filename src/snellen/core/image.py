"""A picture: the medium that every model with vision accepts."""

from collections.abc import Callable

from snellen.core.medium import Medium

IMAGE = "image"


class Image(Medium):
    """A medium with the tag `image`. `snellen.plugin.prepare` makes its bytes fit to send."""

    __slots__ = ()

    def __init__(self, name: str, source: Callable[[], bytes], digest: str | None = None) -> None:
        super().__init__(IMAGE, name, source, digest)
