"""A part of a message that is not text: a picture, a video, a document."""

from collections.abc import Callable
from pathlib import Path

from snellen.core.errors import BadImage
from snellen.core.files import file_digest
from snellen.core.hashing import digest_bytes

UNREADABLE = "unreadable"
"""The digest of a medium that can't be read."""


class Medium:
    """A part of a message that isn't text. Its bytes are read when needed, and never kept.

    `tag` is its type, such as `image` or `video`. `name` says where it comes from (an absolute
    path for a file), and `source` reads it. A derived medium passes a `digest` of its recipe, so
    that a cached call needn't make it.
    """

    __slots__ = ("_derived", "_digest", "_source", "name", "notes", "path", "size", "tag")

    def __init__(
        self, tag: str, name: str, source: Callable[[], bytes], digest: str | None = None
    ) -> None:
        self.tag = tag
        self.name = name
        self.path: Path | None = None
        """Set by `from_file`, for decoders that seek."""
        self.notes: tuple[str, ...] = ()
        """What was changed to make a derived medium, known once it has been read."""
        self.size: int | None = None
        """In bytes, known once it has been read."""
        self._source = source
        self._digest = digest
        self._derived = digest is not None

    @staticmethod
    def from_file(tag: str, path: Path) -> "Medium":
        """Return a medium that is hashed without holding the whole file in memory."""
        medium = Medium(tag, str(path), path.read_bytes)
        medium.path = path
        return medium

    @property
    def is_derived(self) -> bool:
        """Whether its digest was given, and so need not be that of its bytes."""
        return self._derived

    def read(self) -> bytes:
        """Return the stored bytes, or raise `BadImage`."""
        try:
            data = self._source()
        except OSError as error:
            raise BadImage(f"{self.name}: {error.strerror or error}") from None
        if not self._derived:
            found = digest_bytes(data)
            if self._digest not in (None, found):
                raise BadImage(f"{self.name}: the {self.tag} changed during the run")
            self._digest = found
        self.size = len(data)
        return data

    @property
    def digest(self) -> str:
        """The content hash. An unreadable medium has one too, so that only its item fails."""
        if self._digest is None:
            try:
                if self.path:
                    self._digest = file_digest(self.path)[:32]  # As long as `digest_bytes`.
                else:
                    self.read()
            except (BadImage, OSError):
                self._digest = UNREADABLE
        assert self._digest is not None
        return self._digest

    def __repr__(self) -> str:
        return f"{self.tag.title()}({self.name!r})"
