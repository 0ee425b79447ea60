"""Connects a function's `observers` and `quiet` keywords to the events of its calls."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import ParamSpec, TypeVar

from snellen.api.inputs import as_list
from snellen.running.observer import observing
from snellen.views.progress import ProgressBars

P = ParamSpec("P")
T = TypeVar("T")


def observed(function: Callable[P, T]) -> Callable[P, T]:
    """Send the function's events to its `observers`, and show its progress unless it is `quiet`."""

    @wraps(function)
    def with_observers(*args: P.args, **keywords: P.kwargs) -> T:
        observers = as_list(keywords.pop("observers", None))
        bars = ProgressBars()
        with closing(bars), observing(*observers, *([] if keywords.get("quiet") else [bars])):
            return function(*args, **keywords)

    return with_observers
