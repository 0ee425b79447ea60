"""Snellen measures how well multimodal language models see.

The names here and in `snellen.plugin` are the public Python interface. All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snellen.api.comparing import compare
    from snellen.api.data import check, fetch
    from snellen.api.evaluating import evaluate, run
    from snellen.api.files import export, import_run, report
    from snellen.api.listing import list_names
    from snellen.api.managing import copy, delete, rename, tag
    from snellen.api.pages import annotate, view
    from snellen.api.results import Run
    from snellen.api.reviewing import review
    from snellen.api.scoring import check_judge, read_choice, reflect, score
    from snellen.api.stored import load, runs, show
    from snellen.api.variants import audit, shift
    from snellen.core.errors import InputError
    from snellen.running.observer import Observer
    from snellen.scoring.scorers.own_scorer import scorer

_NAMES_BY_MODULE = {
    "api.comparing": ("compare",),
    "api.data": ("check", "fetch"),
    "api.evaluating": ("evaluate", "run"),
    "api.files": ("export", "import_run", "report"),
    "api.listing": ("list_names",),
    "api.managing": ("copy", "delete", "rename", "tag"),
    "api.pages": ("annotate", "view"),
    "api.results": ("Run",),
    "api.reviewing": ("review",),
    "api.scoring": ("check_judge", "read_choice", "reflect", "score"),
    "api.stored": ("load", "runs", "show"),
    "api.variants": ("audit", "shift"),
    "core.errors": ("InputError",),
    "running.observer": ("Observer",),
    "scoring.scorers.own_scorer": ("scorer",),
}

__all__ = [
    "InputError",
    "Observer",
    "Run",
    "annotate",
    "audit",
    "check",
    "check_judge",
    "compare",
    "copy",
    "delete",
    "evaluate",
    "export",
    "fetch",
    "import_run",
    "list_names",
    "load",
    "read_choice",
    "reflect",
    "rename",
    "report",
    "review",
    "run",
    "runs",
    "score",
    "scorer",
    "shift",
    "show",
    "tag",
    "view",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that `snellen --help` imports next to nothing.
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"snellen.{module}"), name)
    raise AttributeError(f"module 'snellen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
