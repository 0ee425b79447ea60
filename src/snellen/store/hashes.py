"""The hashes of training pictures: `hashes/SOURCE/*.npy`. They can be deleted at any time."""

import hashlib
import logging
import secrets
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np

from snellen.core.hashing import digest
from snellen.media.copies import HASH_BYTES, HASH_VERSION
from snellen.store.atomic import replace_file
from snellen.store.lines import StoreError

_RECORD = np.dtype([("key", "<u8"), ("hash", f"V{HASH_BYTES}")])


class KeptHashes:
    """Only the keys stay in memory, at 16 bytes a picture. A file is written once, whole."""

    def __init__(self, store: Path, source: str) -> None:
        self._store = store
        self._folder = store / "hashes" / digest(source, HASH_VERSION)[:16]
        self._writable = True
        self._files = sorted(self._folder.glob("*.npy"))
        self._records = lru_cache(maxsize=4)(_read)
        keys = [_read(file)["key"].copy() for file in self._files]
        self._starts = np.cumsum([0, *map(len, keys)])
        joined = np.concatenate([np.zeros(0, np.uint64), *keys])
        self._order = joined.argsort()
        self._keys = joined[self._order]

    def find(self, stamps: Sequence[str]) -> list[bytes | None]:
        """A stamp names a picture, and changes when the picture does."""
        found: list[bytes | None] = [None] * len(stamps)
        if not len(self._keys):
            return found
        keys = _keys(stamps)
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        hits = np.flatnonzero(self._keys[places] == keys)
        rows = self._order[places[hits]]
        files = self._starts.searchsorted(rows, "right") - 1
        for file in np.unique(files):
            hashes, own = self._records(self._files[file])["hash"], files == file
            if len(hashes):
                for at, row in zip(hits[own], rows[own] - self._starts[file], strict=True):
                    found[at] = hashes[row].tobytes()
        return found

    def add(self, stamps: Sequence[str], hashes: Sequence[bytes]) -> None:
        if not (stamps and self._writable):
            return
        records, file = np.zeros(len(stamps), _RECORD), BytesIO()
        records["key"] = _keys(stamps)
        records["hash"] = np.frombuffer(b"".join(hashes), _RECORD["hash"])
        np.save(file, records)
        try:
            path = self._folder / f"{secrets.token_hex(8)}.npy"
            replace_file(self._store, path, [file.getvalue()])
        except StoreError:
            self._writable = False
            logging.getLogger("snellen").warning(
                "%s can't be written, so the pictures' hashes aren't kept", self._store
            )


def _keys(stamps: Sequence[str]) -> np.ndarray:
    texts = (stamp.encode(errors="backslashreplace") for stamp in stamps)
    return np.frombuffer(b"".join(hashlib.blake2b(t, digest_size=8).digest() for t in texts), "<u8")


def _read(file: Path) -> np.ndarray:
    """A damaged file counts as empty, and its pictures are hashed again."""
    with suppress(OSError, ValueError, EOFError):
        records: np.ndarray = np.load(file)
        if records.dtype == _RECORD:
            return records
    return np.zeros(0, _RECORD)
