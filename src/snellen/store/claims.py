"""The calls that running commands are about to pay for: `claims/*.json`, a file a command.

A claim is no lock. It lapses when its process ends or stops touching it, and can be deleted.
"""

import os
import random
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from snellen.core.files import remove
from snellen.store.atomic import replace_file

_LAPSES_AFTER_SECONDS = 60.0
_TOUCH_SECONDS = 5.0
_POLL_SECONDS = 0.2


class CallClaim(msgspec.Struct, frozen=True, kw_only=True):
    keys: frozenset[str]
    shard: str | None
    host: str
    pid: int
    pid_namespace: str
    """Containers may share a host name, but don't see each other's processes."""

    def overlap(self, other: "CallClaim") -> int:
        """Count the calls that both claim. Shards are meant to run side by side."""
        if self.shard and other.shard and self.shard != other.shard:
            return 0
        return len(self.keys & other.keys)


@contextmanager
def claim(
    store: Path, keys: frozenset[str], shard: str | None, waiting: Callable[[CallClaim, int], None]
) -> Iterator[None]:
    """Waits until no other command claims any of `keys`. `waiting` is told of each that does."""
    own = CallClaim(
        keys=keys,
        shard=shard,
        host=socket.gethostname(),
        pid=os.getpid(),
        pid_namespace=_pid_namespace(),
    )
    path = store / "claims" / f"{secrets.token_hex(8)}.json"
    ended = threading.Event()
    try:
        # Each writes before it reads, so of two that start together at least one sees the other.
        while True:
            replace_file(store, path, [msgspec.json.encode(own)])
            if not (rival := _rival(path, own)):
                break
            remove(path)
            time.sleep(random.uniform(0, _POLL_SECONDS))  # Both may have stepped back.
            if rival[0].exists():
                waiting(rival[1], own.overlap(rival[1]))
                _wait_for_end(*rival, own)
        threading.Thread(target=_keep_touching, args=(path, ended), daemon=True).start()
        yield
    finally:
        ended.set()
        remove(path)


def _rival(own_path: Path, own: CallClaim) -> tuple[Path, CallClaim] | None:
    for path in set(own_path.parent.glob("*.json")) - {own_path}:
        with suppress(OSError, msgspec.DecodeError):
            other = msgspec.json.decode(path.read_bytes(), type=CallClaim)
            # By the file system's clock, which all of a cluster's machines share.
            age = own_path.stat().st_mtime - path.stat().st_mtime
            if age > _LAPSES_AFTER_SECONDS or _has_ended(other, own):
                remove(path)
            elif own.overlap(other):
                return path, other
    return None


def _wait_for_end(path: Path, other: CallClaim, own: CallClaim) -> None:
    touched, seen = 0.0, time.monotonic()
    with suppress(OSError):
        while not _has_ended(other, own):
            if (latest := path.stat().st_mtime) != touched:
                touched, seen = latest, time.monotonic()
            elif time.monotonic() - seen > _LAPSES_AFTER_SECONDS:
                path.unlink()
            time.sleep(_POLL_SECONDS)


def _has_ended(other: CallClaim, own: CallClaim) -> bool:
    """Whether the other claim's process has ended. False if that can't be known."""
    if os.name != "posix" or (other.host, other.pid_namespace) != (own.host, own.pid_namespace):
        return False
    try:
        os.kill(other.pid, 0)  # Sends no signal.
    except (OSError, OverflowError) as error:
        return not isinstance(error, PermissionError)
    return False


def _pid_namespace() -> str:
    try:
        return str(Path("/proc/self/ns/pid").readlink())
    except OSError:
        return ""


def _keep_touching(path: Path, ended: threading.Event) -> None:
    while not ended.wait(_TOUCH_SECONDS):
        with suppress(OSError):
            os.utime(path)
