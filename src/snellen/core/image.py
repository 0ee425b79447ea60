"""An image by reference: its bytes are read when they are needed, and never kept."""

from collections.abc import Callable

from snellen.core.errors import BadImage
from snellen.core.hashing import digest_bytes


class Image:
    """`name` says where it comes from (an absolute path for a file); `source` reads it.

    A derived image passes a `digest` of its recipe, so that a cached call needn't make it.
    """

    __slots__ = ("_derived", "_digest", "_source", "name", "notes")

    def __init__(self, name: str, source: Callable[[], bytes], digest: str | None = None) -> None:
        self.name = name
        self.notes: tuple[str, ...] = ()
        """What was changed to make a derived image, known once it has been read."""
        self._source = source
        self._digest = digest
        self._derived = digest is not None

    def read(self) -> bytes:
        """The bytes as they are stored. `snellen.media.prepare` makes them fit to send."""
        try:
            data = self._source()
        except OSError as error:
            raise BadImage(f"{self.name}: {error.strerror or error}") from None
        if not self._derived:
            found = digest_bytes(data)
            if self._digest not in (None, found):
                raise BadImage(f"{self.name}: the image changed during the run")
            self._digest = found
        return data

    @property
    def digest(self) -> str:
        """The content hash. An unreadable image has one too, so that its item fails alone."""
        if self._digest is None:
            try:
                self.read()
            except BadImage:
                self._digest = "unreadable"
        assert self._digest is not None
        return self._digest

    def __repr__(self) -> str:
        return f"Image({self.name!r})"
