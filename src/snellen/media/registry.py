"""Media other than pictures. Each registers a `MediumType` under its tag in `snellen.media`."""

from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec import Struct

from snellen.core.image import Image
from snellen.core.medium import Medium
from snellen.core.protocol import Protocol
from snellen.core.registry import Registry


class MediumType(Struct, frozen=True, kw_only=True):
    convert: Callable[[Medium, Protocol], Iterable[str | Image]]
    """Returns the text and pictures that replace the medium for a model that doesn't accept it.

    It runs whenever a call's key is needed, so its pictures should be lazy and have a `digest`.
    """
    check: Callable[[Medium, Protocol], object] | None = None
    """Raises for a file that must stop a run before its first call. It should be quick."""
    version: int
    """Part of the protocol: raise it with any change to what `convert` returns."""
    columns: tuple[str, ...]
    """The columns of a user's file that name such files."""
    suffixes: tuple[str, ...] = ()
    """Such as `.mp4`. They identify these files in columns with other names."""
    marker: str = ""
    """The word in `<video>` or `<video 2>` that places it in a question. By default, the tag."""
    own_form: (
        Callable[[Medium, Protocol, Collection[str]], Sequence[str | Medium] | None] | None
    ) = None
    """Returns the parts for a model whose card accepts these tags, or None to use `convert`.

    Without it, a model that accepts the medium's own tag gets the medium as it is.
    """
    resolve: Callable[[Protocol], Protocol] | None = None
    """Fills in the defaults of its settings in a run's protocol, or raises `InputError`."""
    may_be_missing: bool = False
    """A missing file is then a warning, and fails its own items. Otherwise its row is bad."""


MEDIA: Registry[MediumType] = Registry("snellen.media", "medium", MediumType)
