"""Pictures that were given in memory: `pictures/HASH`. Reports and the viewer show them later."""

from collections.abc import Callable
from pathlib import Path

from snellen.core.image import Image
from snellen.store.atomic import replace_file

_PREFIX = "memory:"


def stored_picture(store: Path | None, content_hash: str, encode: Callable[[], bytes]) -> Image:
    """Return an image that is saved when it is first read, so that unused ones never are."""

    def read() -> bytes:
        if store is None:
            return encode()
        path = store / "pictures" / content_hash
        if not path.is_file():
            replace_file(store, path, [encode()])
        return path.read_bytes()

    return Image(_PREFIX + content_hash, read)


def find_picture(store: Path, recorded: Image) -> Image | None:
    """Return the store's copy of a run's image, or None if it has none."""
    content_hash = recorded.name.removeprefix(_PREFIX)
    if not (recorded.name.startswith(_PREFIX) and content_hash.isalnum()):
        return None
    found = Image(recorded.name, (store / "pictures" / content_hash).read_bytes)
    return found if found.digest == recorded.digest else None
