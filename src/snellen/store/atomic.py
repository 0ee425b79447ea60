"""Replaces a file of the store atomically: a reader finds the old file or the new one."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from snellen.core.files import DRAFT_PATTERN, replace_files
from snellen.store.lines import StoreError

_ABANDONED_AFTER_SECONDS = 600


def replace_file(store: Path, path: Path, chunks: Iterable[bytes]) -> None:
    try:
        replace_files({path: chunks}, keep_mode=False)
    except OSError as error:
        raise StoreError.writing(store, error) from None
    _remove_old_drafts(path.parent.absolute())


@cache  # Listing a folder of edits after each new one would take quadratic time.
def _remove_old_drafts(folder: Path) -> None:
    """Remove the drafts of killed processes. A recent one may be another writer's."""
    for draft in folder.glob(DRAFT_PATTERN):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()
