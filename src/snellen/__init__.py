"""Snellen measures how well multimodal language models see.

The names here and in `snellen.plugin` are the public Python interface. All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snellen.api import compare, load, read_choice, run
    from snellen.core.errors import InputError
    from snellen.results.run import Run

__all__ = ["InputError", "Run", "compare", "load", "read_choice", "run"]

_HOMES = {"InputError": "core.errors", "Run": "results.run"}


def __getattr__(name: str) -> Any:
    # Lazy, so that `snellen --help` imports next to nothing.
    if name not in __all__:
        raise AttributeError(f"module 'snellen' has no attribute {name!r}")
    return getattr(import_module(f"snellen.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
