"""Two commands that need the same paid calls take turns, and the second reuses the replies."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from snellen.calls.caller import Caller
from snellen.core.hashing import digest
from snellen.core.wording import count
from snellen.store.claims import CallClaim, claim


def is_served(caller: Caller) -> bool:
    """Whether its calls may cost money. A local model never waits for another command."""
    return not all(leaf.card.local for leaf in caller.leaf_callers)


def verdict_key(judge: Caller, key: str) -> str:
    """Return the key that claims a reply's verdicts, whose own keys aren't known ahead."""
    return digest(judge.model_id, key)


@contextmanager
def claimed(keys: Iterable[str], callers: Sequence[Caller]) -> Iterator[bool]:
    """Yields whether other commands have recorded calls of `callers` meanwhile."""
    if not (wanted := frozenset(keys)):
        yield False
        return
    execution = callers[0].execution
    with claim(execution.store, wanted, execution.shard, _log_waiting):
        everyone = {each for caller in callers for each in (caller, *caller.leaf_callers)}
        yield sum(each.log.catch_up() for each in everyone) > 0


def _log_waiting(other: CallClaim, shared: int) -> None:
    logging.getLogger("snellen").warning(
        "another command (process %d on %s) is already asking for %s of this one. "
        "Waiting for it to end, so that nothing is paid for twice.",
        *(other.pid, other.host, count(shared, "call")),
    )
