"""A hash of all that decides what a user's function returns: its code and the values it reads."""

import ast
import copyreg
import inspect
import secrets
import site
import sys
import sysconfig
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from snellen.core.hashing import digest, digest_bytes

_OF_EVERY_CLASS = {"__module__", "__dict__", "__weakref__", "__doc__", "__firstlineno__"}


def behaviour_of(function: Callable[..., Any]) -> str:
    """Covers bound arguments, closures, attributes, module constants and the user's helpers.

    A function that reads none of those is hashed by its source alone. Installed libraries count
    by name, and files or environment variables that the function reads don't count.
    """
    describer = _Describer(getattr(innermost(function), "__module__", None) or "")
    try:
        if isinstance(function, FunctionType):
            state = describer.state_of(function)
            return digest(_source(function), *([state] if state else []))
        return digest(describer.describe(function))
    except RecursionError:
        return secrets.token_hex(16)  # An id that is never shared is safer than a wrong one.


def innermost(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    return function


class _Describer:
    """Turns objects into plain data that is the same in every process."""

    def __init__(self, home: str) -> None:
        self._own_package = home.partition(".")[0]
        self._seen: dict[int, tuple[int, object]] = {}

    def describe(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return repr(value)
        if type(value) in (bytes, bytearray):
            return digest_bytes(value)
        if type(value) is tuple:
            return [self.describe(each) for each in value]
        if type(value) in (set, frozenset):
            return {"set": [self.describe(each) for each in sorted(value, key=repr)]}
        if id(value) in self._seen:
            return {"seen": self._seen[id(value)][0]}
        # The value is kept so that its id isn't given to another.
        self._seen[id(value)] = (len(self._seen), value)
        return [type(value).__name__, self._parts(value)]

    def state_of(self, function: FunctionType) -> dict[str, Any]:
        """Return the values that the function reads and that its source doesn't show."""
        code, source = function.__code__, _source(function)
        self._seen.setdefault(id(function), (len(self._seen), function))
        state = self._closure(function)
        defaults = (function.__defaults__, function.__kwdefaults__)
        if any(defaults) and not _defaults_are_written(source):
            state["(defaults)"] = self.describe(defaults)
        if hasattr(function, "__wrapped__"):
            state["(wrapper)"] = _source(code)
        elif code.co_name == "<lambda>" and source.count("lambda") > 1:
            state["(code)"] = _instructions(code)  # Lambdas of one line share their source.
        names = sorted(set(_names_in(code)))
        for name in (name for name in names if name in function.__globals__):
            state |= self._global(name, function.__globals__[name], names)
        if own := {name: each for name, each in vars(function).items() if name in names}:
            state["(attributes)"] = self.describe(own)
        return state

    def _global(self, name: str, value: Any, names: list[str], depth: int = 0) -> dict[str, Any]:
        if isinstance(value, ModuleType):
            if self._is_library(value.__name__) or depth > 3:
                return {}
            used = [(each, vars(value)[each]) for each in names if each in vars(value)]
            found = (self._global(f"{name}.{each}", it, names, depth + 1) for each, it in used)
            return {key: each for part in found for key, each in part.items()}
        as_imported = callable(value) and getattr(value, "__name__", None) == name
        if as_imported and self._is_library(getattr(value, "__module__", None)):
            return {}
        return {} if name.startswith("__") else {name: self.describe(value)}

    def _parts(self, value: Any) -> Any:
        if type(value) is list:
            return self.describe(tuple(value))
        if type(value) is dict:
            return self.describe(tuple(value.items()))
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__))
        if isinstance(value, property):
            return self.describe(value.fget)
        if isinstance(value, FunctionType):
            if self._is_library(value.__globals__.get("__name__")):
                return [value.__module__, value.__qualname__, self._closure(value)]
            return [_source(value), self.state_of(value)]
        if isinstance(value, type):
            if self._is_library(value.__module__):
                return [value.__module__, value.__qualname__]
            members = {n: each for n, each in vars(value).items() if n not in _OF_EVERY_CLASS}
            return self.describe((value.__bases__, members))
        if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
            return self.describe(wrapped)
        if isinstance(value, staticmethod | classmethod):
            return self.describe(value.__func__)
        return self._as_pickled(value)

    def _as_pickled(self, value: Any) -> Any:
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # Such as a lock or an open file.
            return self.describe((type(value), getattr(value, "__dict__", None)))
        if isinstance(parts, str):
            return parts
        return self.describe(tuple(tuple(p) if isinstance(p, Iterator) else p for p in parts))

    def _closure(self, function: FunctionType) -> dict[str, Any]:
        state = {}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            with suppress(ValueError):  # The cell is still empty.
                state[name] = self.describe(cell.cell_contents)
        return state

    def _is_library(self, module: str | None) -> bool:
        """The scorer's own package counts as the user's even where it is installed."""
        package = (module or "builtins").partition(".")[0]
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        if package == "snellen" or package in sys.builtin_module_names:
            return True
        return package != self._own_package and file.startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    return (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def _source(function: FunctionType | CodeType) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return _instructions(function if isinstance(function, CodeType) else function.__code__)


def _instructions(code: CodeType) -> str:
    def stable(value: Any) -> Any:
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        return _instructions(value) if isinstance(value, CodeType) else value

    return repr((code.co_code, code.co_names, tuple(map(stable, code.co_consts))))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names_in(each)


def _defaults_are_written(source: str) -> bool:
    """Whether every default argument in the source is a literal."""
    try:
        nodes = ast.walk(ast.parse(textwrap.dedent(source)))
        signatures = [node for node in nodes if isinstance(node, ast.arguments)]
        for each in signatures:
            for default in filter(None, (*each.defaults, *each.kw_defaults)):
                ast.literal_eval(default)
    except (SyntaxError, ValueError, TypeError):
        return False
    return bool(signatures)
