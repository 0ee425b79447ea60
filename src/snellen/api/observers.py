"""Connects a function's `observers`, `log_to` and `quiet` keywords to the events of its calls."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import wraps
from typing import ParamSpec, TypeVar

from snellen.api.inputs import as_list
from snellen.running.observer import observing
from snellen.trackers.tracker import open_trackers
from snellen.views.progress import ProgressBars

P = ParamSpec("P")
T = TypeVar("T")


def observed(function: Callable[P, T]) -> Callable[P, T]:
    """Send the function's events to its `observers`, to `log_to`, and unless `quiet` to a bar."""

    @wraps(function)
    def with_observers(*args: P.args, **keywords: P.kwargs) -> T:
        observers = as_list(keywords.pop("observers", None))
        with ExitStack() as stack:
            if not keywords.get("quiet"):
                observers.append(stack.enter_context(closing(ProgressBars())))
            with observing(*observers):
                trackers = open_trackers(as_list(keywords.get("log_to")))
            stack.enter_context(observing(*observers, *trackers))
            for tracker in trackers:
                stack.callback(tracker.close)
            result = function(*args, **keywords)
            flushed = [tracker.flush() for tracker in trackers]
            if not all(flushed):
                logging.getLogger("snellen").warning("--log-to has no effect: no run was scored")
            return result

    return with_observers
