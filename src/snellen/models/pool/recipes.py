"""What a worker needs to make the same model as the driver's."""

import pickle
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.model import Model
from snellen.models import function
from snellen.models.pool.sources import Sources

_SCRIPT = "_snellen_model"


class Recipe(typing.Protocol):
    """Builds the model on a worker. The driver makes it and pickles it."""

    @property
    def device(self) -> str:
        """`auto`, `cpu` or `cuda`."""

    async def make(self, gpus: float) -> Model:
        """Load the model on a worker with this many GPUs. Raises `InputError`."""


class FunctionRecipe(Struct, frozen=True):
    """A named function is imported anew by each worker. Any other callable is pickled."""

    sources: Sources
    function: str | bytes
    device: str = "auto"

    @classmethod
    def of(cls, given: str | Callable[..., Any]) -> Self:
        sources = Sources()
        if not isinstance(given, str):
            return cls(sources, _pickled(given))
        module, _, name = given.rpartition(":")
        if module.endswith(".py"):
            sources.add(_SCRIPT, Path(module).resolve())
            module = _SCRIPT
        return cls(sources, f"{module}:{name}")

    async def make(self, gpus: float) -> Model:
        self.sources.install()
        if isinstance(self.function, str):
            found = function.import_callable(self.function)
        else:
            found = pickle.loads(self.function)
        return function.FunctionModel(found, "worker", None)


def _pickled(given: Callable[..., Any]) -> bytes:
    from ray import cloudpickle

    try:
        return bytes(cloudpickle.dumps(given))
    except Exception as error:
        raise InputError(
            f"the function can't be sent to workers ({error}). "
            "Put it in a file, and name it as py:FILE.py:NAME."
        ) from error
