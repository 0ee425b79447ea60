"""A pool of workers as a model, with the identity of the same model in one process."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import util
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from snellen.core.call import Reply, Request
from snellen.core.errors import InputError
from snellen.core.model import Model, ModelCard, ModelSpec
from snellen.core.wording import count
from snellen.models.pool.backlog import MAX_WAITING
from snellen.models.pool.recipes import FunctionRecipe, Recipe
from snellen.models.pool.shares import Share, divide
from snellen.models.spec import declared

if TYPE_CHECKING:
    from snellen.models.pool.workers import WorkerPool

log = logging.getLogger("snellen")

_ASSUMED_WORKERS = 32
"""How many workers are kept busy when only the cluster knows their number."""


def pooled(model: Model, origin: Any, workers: int | None, address: str | None) -> Model:
    """`origin` is what the model was made from: its spec, or a Python object."""
    recipe: Callable[[], Recipe]
    if isinstance(origin, ModelSpec) and (make := declared(origin.provider, "worker_recipe")):
        recipe = partial(make, origin, model.card)
    elif callable(origin) and origin is not model:
        recipe = partial(FunctionRecipe.of, origin)
    else:
        log.warning(
            "%s gets no workers: they are for hf:NAME, py:NAME and functions", model.card.label
        )
        return model
    if util.find_spec("ray") is None:
        raise InputError(
            "--workers and --ray need Ray, which isn't installed. Install it with "
            '`pip install ".[ray]"` in a clone of Snellen.'
        )
    return PooledModel(model.card, recipe, workers, address, own_dtype=_names_dtype(origin))


class PooledModel:
    def __init__(
        self,
        card: ModelCard,
        recipe: Callable[[], Recipe],
        workers: int | None,
        address: str | None,
        *,
        own_dtype: bool,
    ) -> None:
        # Beyond what the workers hold, enough must wait for each to find an image of its own.
        waiting = (workers or _ASSUMED_WORKERS) * (card.concurrency + MAX_WAITING)
        self.card = replace(card, concurrency=waiting)
        self._recipe, self._workers, self._address = recipe, workers, address
        self._own_dtype = own_dtype
        self._connection = ExitStack()
        self._pool: WorkerPool | InputError | None = None

    async def answer(self, request: Request) -> Reply:
        if self._pool is None:
            try:
                self._pool = self._start()
            except InputError as error:
                self._pool = error
        if isinstance(self._pool, InputError):
            raise self._pool
        return await self._pool.answer(request)

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        with self._connection:
            if pool and not isinstance(pool, InputError):
                await pool.close()

    def _start(self) -> "WorkerPool":
        """Not in a thread: Ray's processes end with the thread that started them."""
        from snellen.models.pool.cluster import connected
        from snellen.models.pool.workers import WorkerPool

        recipe = self._recipe()
        nodes = self._connection.enter_context(connected(self._address))
        if recipe.device == "cpu":
            nodes = [Share(node.cores) for node in nodes]
        # A head node without cores is meant to run nothing.
        workers, share = divide([node for node in nodes if node.cores] or nodes, self._workers)
        if recipe.device == "cuda" and not share.gpus:
            raise InputError(f"{self.card.label} has device=cuda, and Ray finds no GPU")
        if share.gpus and not self._own_dtype and self.card.identity.get("dtype") == "float32":
            log.warning("the GPUs compute in float32. For the checkpoint's dtype, add dtype=auto.")
        each = f"cores: {share.cores:g}, GPUs: {share.gpus:g}"
        log.info("%s: starting %s (%s)", self.card.label, count(workers, "worker"), each)
        return WorkerPool(recipe, workers, share)


def _names_dtype(origin: Any) -> bool:
    return isinstance(origin, ModelSpec) and "dtype" in origin.options
