"""Lets any layer say what a command is waiting for, such as a download or a model's weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Activity:
    text: str
    slow: bool = False
    """It is known to take long, so a log mentions it at once."""


listener: ContextVar[Callable[[str, Activity], None]] = ContextVar(
    "activity listener", default=lambda event, activity: None
)
"""Gets the name of an `Observer`'s event, and its argument."""


@contextmanager
def activity(text: str, *, slow: bool = False) -> Iterator[None]:
    """Tell the observers what is going on while the block runs."""
    notify, current = listener.get(), Activity(text, slow)
    notify("activity_started", current)
    try:
        yield
    finally:
        notify("activity_finished", current)
